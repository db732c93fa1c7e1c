// SamplerZ for the real and imaginary part of a centre, from two lists of candidates drawn ahead.
// Half of the team works on each list and tries several candidates at once. The first that passes
// wins and later ones stay in the list, so a team of any size gives the serial sampler's result.
#pragma once

#include "gpu/math/complex.h"
#include "gpu/math/gaussian.h"
#include "gpu/math/team.h"

namespace gpusign::gaussian {

// The sampler of one attempt. `Tails(i)` gives the tail of candidate i, counted through both lists.
// kListSize is a power of 2.
template <class Team, class Tails, int kListSize>
class PairSampler {
 public:
  GPUSIGN_HD PairSampler(const Team& team, const Candidate* lists, const Tails& tails)
      : team_(team), lists_(lists), tails_(tails) {
    GPUSIGN_UNROLL(2)
    for (int i = 0; i < kCursors; ++i) {
      Cursor& cursor = cursors_[i];
      cursor.list = Team::kSize == 1 ? i : team.lane() / kWindow;
      cursor.used = 0;
      cursor.place = team.lane() % kWindow;
      cursor.current = lists[index_of(cursor, 0)];
      cursor.next = lists[index_of(cursor, kWindow)];
    }
  }

  // Samples z around `centre` and returns centre - z. All lanes pass and get the same values.
  GPUSIGN_HD Complex residual(Complex centre, const Width& width) {
    if constexpr (Team::kSize == 1) {
      return {draw(cursors_[0], centre.re, width), draw(cursors_[1], centre.im, width)};
    } else {
      const double mine = draw(cursors_[0], cursors_[0].list == 0 ? centre.re : centre.im, width);
      return {team_.shuffle(mine, 0), team_.shuffle(mine, kWindow)};
    }
  }

  // Whether a list ran out, so that the samples are worthless. How many trials a sample takes is
  // independent of its value, so starting again biases nothing.
  [[nodiscard]] GPUSIGN_HD bool ran_out() const {
    return team_.ballot(cursors_.front().used > kListSize || cursors_.back().used > kListSize) != 0;
  }

 private:
  static constexpr int kCursors = Team::kSize == 1 ? 2 : 1;
  static constexpr int kWindow = Team::kSize == 1 ? 1 : Team::kSize / 2;
  static constexpr uint32_t kWindowMask = (1U << kWindow) - 1;

  struct Cursor {
    int list;
    int used;   // candidates of the list that are spent
    int place;  // of `current`: in [used, used + kWindow), and congruent to the lane
    Candidate current;
    Candidate next;  // loaded a round early
  };

  struct Tail {
    GPUSIGN_HD uint64_t operator()() const { return tails(index); }
    Tails tails;
    int index;
  };

  GPUSIGN_HD static int index_of(const Cursor& cursor, int ahead) {
    return cursor.list * kListSize + ((cursor.place + ahead) & (kListSize - 1));
  }

  // One SamplerZ call, which returns centre - z. Control flow and addresses follow the acceptances,
  // which are public: ccs gives every trial the same chance whatever the centre and width.
  GPUSIGN_HD double draw(Cursor& cursor, double centre, const Width& width) {
    const double fraction = fractional_part(centre);
    const int first_lane = team_.lane() & ~(kWindow - 1);
    int32_t sample = 0;
    bool done = false;
    do {
      const bool passes =
          accepts(cursor.current, fraction, width, Tail{tails_, index_of(cursor, 0)});
      const uint32_t votes = team_.ballot(passes) >> first_lane & kWindowMask;
      const int trials = first_set((votes | votes << kWindow) >> (cursor.used & (kWindow - 1)));
      const int winner = first_lane + ((cursor.used + trials - 1) & (kWindow - 1));
      const int32_t value = team_.shuffle(value_of(cursor.current), winner);
      if (!done) {
        sample = value;
        cursor.used += trials != 0 ? trials : kWindow;
        done = trials != 0 || cursor.used > kListSize;
      }
      if (cursor.place < cursor.used) {
        cursor.place += kWindow;
        cursor.current = cursor.next;
      }
      // Unconditional: a predicated load would be waited for here, not a round later.
      cursor.next = lists_[index_of(cursor, kWindow)];
    } while (team_.any_in_warp(!done));
    return fraction - static_cast<double>(sample);
  }

  Team team_;
  const Candidate* lists_;
  Tails tails_;
  std::array<Cursor, kCursors> cursors_;
};

}  // namespace gpusign::gaussian
