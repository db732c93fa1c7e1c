// SamplerZ for the real and imaginary part of a centre, from two lists of candidates drawn ahead.
// Half of the team works on each list and tries several candidates at once. The first that passes
// wins and later ones stay in the list, so a team of any size gives the serial sampler's result.
#pragma once

#include "gpu/math/complex.h"
#include "gpu/math/gaussian.h"
#include "gpu/math/team.h"

namespace gpusign::gaussian {

// The sampler of one attempt. `Tails(i)` gives the tail of candidate i, counted through both lists.
// The lists lie in main memory, and kListSize is a power of 2.
template <class Team, class Tails, int kListSize>
class PairSampler {
 public:
  GPUSIGN_HD PairSampler(const Team& team, const Candidate* lists, const Tails& tails)
      : team_(team), lists_(lists), tails_(tails) {
    GPUSIGN_UNROLL(2)
    for (int i = 0; i < kCursors; ++i) {
      Cursor& cursor = cursors_[i];
      const Candidate* list = lists + (Team::kSize == 1 ? i : team.lane() / kWindow) * kListSize;
      // The shuffle changes nothing, but keeps the compiler from working this out in every trial.
      cursor.list = team.shuffle(list, team.lane());
      cursor.place = team.lane() % kWindow;
      cursor.current = cursor.at(0);
      cursor.next = cursor.at(kWindow);
    }
  }

  // Starts to load the candidates of the next 8 to 24 samples into a card's L1 cache. A trial takes
  // less time than a load from main memory.
  GPUSIGN_HD void look_ahead() const {
#ifdef __CUDA_ARCH__
    const Candidate& ahead = cursors_[0].at(16 + 8 * (team_.lane() % kWindow));
    asm volatile("prefetch.global.L1 [%0];" ::"l"(&ahead));
#endif
  }

  // Samples z around `centre` and returns centre - z. All lanes pass and get the same values.
  GPUSIGN_HD Complex residual(Complex centre, const Width& width) {
    if constexpr (Team::kSize == 1) {
      return {draw(cursors_[0], centre.re, width), draw(cursors_[1], centre.im, width)};
    } else {
      const double mine = draw(cursors_[0], team_.lane() < kWindow ? centre.re : centre.im, width);
      return {team_.shuffle(mine, 0), team_.shuffle(mine, kWindow)};
    }
  }

  // Whether a list ran out, so that the samples are worthless. How many trials a sample takes is
  // independent of its value, so starting again biases nothing.
  [[nodiscard]] GPUSIGN_HD bool ran_out() const {
    constexpr uint32_t kEnd = kListSize + kWindow;
    return team_.ballot(cursors_.front().place >= kEnd || cursors_.back().place >= kEnd) != 0;
  }

 private:
  static constexpr int kCursors = Team::kSize == 1 ? 2 : 1;
  // How many candidates of a list are tried at once.
  static constexpr int kWindow = Team::kSize == 1 ? 1 : Team::kSize / 2;

  struct Cursor {
    [[nodiscard]] GPUSIGN_HD const Candidate& at(uint32_t ahead) const {
      return in_main_memory<Candidate>(list + (place + ahead) % kListSize);
    }

    const Candidate* list;
    uint32_t place;  // Of `current`: one of the first kWindow unspent, and congruent to the lane.
    Candidate current;
    Candidate next;  // loaded a round early
  };

  struct Tail {
    GPUSIGN_HD uint64_t operator()() const {
      return tails(static_cast<int>(&cursor.at(0) - lists));
    }
    Tails tails;
    const Candidate* lists;
    Cursor cursor;
  };

  // A lane's *bid* orders its trial among those of the window, and the least bid is the outcome.
  //   bits 7 and up  the last place that is spent if this bid wins
  //   bit 6          kFailed
  //   bits 0 to 5    z + kBias, if the trial passed
  // So the first trial that passes wins, and if none does the whole window is spent.
  static constexpr int32_t kBias = 32;  // -18 <= z <= 19
  static constexpr uint32_t kFailed = 64;
  static constexpr int kPlaceShift = 7;

  // One SamplerZ call, which returns centre - z. Control flow and addresses follow the acceptances,
  // which are public: ccs gives every trial the same chance whatever the centre and width.
  GPUSIGN_HD double draw(Cursor& cursor, double centre, const Width& width) {
    const double fraction = fractional_part(centre);
    uint32_t outcome = kFailed;
    do {
      bool passes = accepts(cursor.current, fraction, width, Tail{tails_, lists_, cursor});
      passes |= cursor.place >= kListSize;  // This bounds the loop.
      const uint32_t z = (value_of(cursor.current) + kBias) % kFailed;
      auto bid =
          static_cast<int32_t>(passes ? cursor.place << kPlaceShift | z
                                      : (cursor.place + kWindow - 1) << kPlaceShift | kFailed);
      GPUSIGN_UNROLL(4)
      for (int distance = 1; distance < kWindow; distance *= 2) {
        bid = smaller(bid, team_.shuffle(bid, team_.lane() ^ distance));
      }
      if ((outcome & kFailed) != 0) outcome = bid;  // Else this list only keeps step with the warp.
      if (cursor.place <= outcome >> kPlaceShift) {
        cursor.place += kWindow;
        cursor.current = cursor.next;
      }
      // Unconditional: a predicated load would be waited for here, not a round later.
      cursor.next = cursor.at(kWindow);
    } while (team_.any_in_warp((outcome & kFailed) != 0));
    return fraction - static_cast<double>(static_cast<int32_t>(outcome % kFailed) - kBias);
  }

  Team team_;
  const Candidate* lists_;
  Tails tails_;
  std::array<Cursor, kCursors> cursors_;
};

}  // namespace gpusign::gaussian
