// Runs text through the readers and writers, by way of real files and pipes.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "formats/records/reader.h"
#include "formats/records/writer.h"

namespace gpusign::testing_io {

using Lines = std::vector<std::string>;

inline constexpr size_t kUsualTarget = size_t{1} << 20;
inline constexpr OutputFormat kJsonl = {Format::kJsonl, false};
inline constexpr OutputFormat kArchive = {Format::kArchive, false};

inline void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count <= 0) return;  // The reader has refused the rest.
    bytes.remove_prefix(count);
  }
}

class File {
 public:
  explicit File(std::string_view bytes) : fd_(memfd_create("input", 0)) {
    write_all(fd_, bytes);
    lseek(fd_, 0, SEEK_SET);
  }
  ~File() { close(fd_); }
  [[nodiscard]] int fd() const { return fd_; }

 private:
  int fd_;
};

class Pipe {
 public:
  Pipe() {
    std::signal(SIGPIPE, SIG_IGN);
    EXPECT_EQ(pipe(ends_.data()), 0);
  }
  ~Pipe() {
    close_reading();
    close_writing();
  }
  [[nodiscard]] int fd() const { return ends_[0]; }
  void send(std::string_view bytes) const { write_all(ends_[1], bytes); }
  void close_reading() { close_end(ends_[0]); }
  void close_writing() { close_end(ends_[1]); }

 private:
  static void close_end(int& end) {
    if (end >= 0) close(end);
    end = -1;
  }
  std::array<int, 2> ends_ = {-1, -1};
};

// Each record as "POSITION:JSON" or "POSITION!DETAIL", with positions from 1. Returns the chunk's
// count of positions.
inline uint64_t describe(Chunk& chunk, uint64_t base, Lines& lines) {
  BlockWriter writer(kJsonl);
  for (Record record; chunk.next(record);) {
    std::string line = std::to_string(base + record.position + 1);
    if (record.fault) {
      const std::array kinds = {"!", "!too large: ", "!unreadable: "};
      line.append(kinds[record.fault->kind]).append(record.fault->detail);
    } else {
      writer.begin(0);
      writer.add(record.members);
      line.append(":").append(writer.finish().bytes).pop_back();
    }
    lines.push_back(line);
  }
  return chunk.positions();
}

inline Lines read_descriptor(int fd, size_t target = kUsualTarget) {
  Reader reader(fd);
  Lines lines;
  uint64_t base = 0;
  for (Chunk chunk; reader.cut(chunk, target);) base += describe(chunk, base, lines);
  return lines;
}

inline Lines read_file(std::string_view bytes, size_t target = kUsualTarget) {
  return read_descriptor(File(bytes).fd(), target);
}

inline Lines read_pipe(std::string_view bytes, size_t target = kUsualTarget) {
  Pipe pipe;
  const std::jthread producer([&] {
    pipe.send(bytes);
    pipe.close_writing();
  });
  Lines lines = read_descriptor(pipe.fd(), target);
  pipe.close_reading();
  return lines;
}

// Also checks that neither the kind of input nor the places of the cuts change the result.
inline Lines read_every_way(std::string_view bytes) {
  Lines lines = read_file(bytes);
  for (const size_t target : {1, 2, 3, 5, 7, 11, 19, 40, 100}) {
    EXPECT_EQ(read_file(bytes, target), lines) << "file, target " << target << ": " << bytes;
    EXPECT_EQ(read_pipe(bytes, target), lines) << "pipe, target " << target << ": " << bytes;
  }
  return lines;
}

inline bool is_fault(const std::string& line) {
  return line[line.find_first_not_of("0123456789")] == '!';
}

inline bool mentions(const std::string& line, std::string_view words) {
  return is_fault(line) && line.find(words) != std::string::npos;
}

// The opening, each block, and the closing.
inline Lines convert_to_parts(std::string_view input, OutputFormat format, uint64_t per_block) {
  const File file(input);
  Reader reader(file.fd());
  BlockWriter writer(format);
  Envelope envelope(format);
  Lines parts = {envelope.opening()};
  uint64_t count = 0;
  const auto end_block = [&] {
    const Block block = writer.finish();
    envelope.count(block);
    if (!block.bytes.empty()) parts.emplace_back(block.bytes);
    writer.begin(count);
  };
  writer.begin(0);
  Record record;
  for (Chunk chunk; reader.cut(chunk, kUsualTarget);) {
    while (chunk.next(record)) {
      EXPECT_FALSE(record.fault) << record.fault.value_or(Fault()).detail;
      writer.add(record.members);
      if (++count % per_block == 0) end_block();
    }
  }
  end_block();
  parts.push_back(envelope.closing());
  return parts;
}

inline std::string join(const Lines& parts) {
  std::string whole;
  for (const std::string& part : parts) whole += part;
  return whole;
}

inline std::string convert(std::string_view input, OutputFormat format, uint64_t per_block = 1000) {
  return join(convert_to_parts(input, format, per_block));
}

// Signed records under three keys.
inline std::string manifest(int records) {
  std::string text;
  for (int i = 0; i < records; ++i) {
    text += R"({"id":)" + std::to_string(i) + R"(,"msg_hex":"00ff","key":"k)" +
            std::to_string(i % 3) + R"(","alg":"falcon-512","sig_b64":"c2ln"})" + "\n";
  }
  return text;
}

}  // namespace gpusign::testing_io
