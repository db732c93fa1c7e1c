// Growable bytes that may hold an inline secret key: wiped when freed, but never zero-filled, since
// that would cost a pass over every chunk.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>

#include "gpu/base/host_buffer.h"

namespace gpusign {

class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(); }

  // Has the bytes kept in pages that a card can read, from the first one on. pages() gives them.
  void make_pinnable() { pages_ = std::make_unique<HostBuffer>(); }
  HostBuffer& pages() {
    pages_->resize(size_);
    return *pages_;
  }

  char* data() { return data_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view view() const { return {data_, size_}; }

  void reserve(size_t size) {
    if (size > capacity_) grow(size);
  }

  // Space for `count` more bytes. They join the contents through commit().
  char* room(size_t count) {
    if (count > capacity_ - size_) grow(size_ + count);
    exposed_ = std::max(exposed_, size_ + count);
    return data_ + size_;
  }
  void commit(size_t count) { size_ += count; }

  void push_back(char byte) {
    *room(1) = byte;
    commit(1);
  }
  void append(std::string_view bytes) {
    if (bytes.empty()) return;
    std::memcpy(room(bytes.size()), bytes.data(), bytes.size());
    commit(bytes.size());
  }
  void truncate(size_t size) { size_ = size; }
  void keep_last(size_t count) {
    if (count != 0) std::memmove(data_, data_ + size_ - count, count);
    size_ = count;
  }

  // Keeps the memory, unless one huge record made it far larger than a chunk needs.
  void clear() {
    if (capacity_ > kKeptBytes) release();
    size_ = 0;
  }

 private:
  static constexpr size_t kKeptBytes = size_t{32} << 20;

  void grow(size_t needed) {
    if (pages_) {
      pages_->resize(needed);
      data_ = reinterpret_cast<char*>(pages_->data());
      capacity_ = pages_->capacity();
      return;
    }
    const size_t capacity = std::max(needed + needed / 8, 2 * capacity_);
    char* grown = std::allocator<char>().allocate(capacity);
    if (size_ != 0) std::memcpy(grown, data_, size_);
    release();
    data_ = grown;
    capacity_ = capacity;
  }

  void release() {
    if (data_ == nullptr) return;
    if (pages_) {
      pages_->resize(exposed_);  // It wipes all that it has ever held.
      pages_->release();
    } else {
      explicit_bzero(data_, exposed_);
      std::allocator<char>().deallocate(data_, capacity_);
    }
    data_ = nullptr;
    capacity_ = exposed_ = 0;
  }

  char* data_ = nullptr;
  size_t size_ = 0;
  size_t exposed_ = 0;  // Nothing past this was ever written, so wiping leaves those pages alone.
  size_t capacity_ = 0;
  std::unique_ptr<HostBuffer> pages_;
};

}  // namespace gpusign
