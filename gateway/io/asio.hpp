#pragma once

#include <array>
#include <optional>
#include <utility>  // Before Asio, which forgets it.
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include "gateway/io/loop.hpp"

namespace stile {

namespace asio = boost::asio;

/// Has work that waits for its stage of the loop's turn.
class Staged : public boost::intrusive_ref_counter<Staged, boost::thread_unsafe_counter> {
 public:
  enum Stage { waking, sending, receiving };
  virtual ~Staged() = default;
  virtual void run(Stage stage) = 0;
};

struct Loop::Context {
  // Sockets and timers belong to the loop's thread, so they need no locks. Posting from others stays safe.
  asio::io_context io{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  std::optional<asio::signal_set> signals;
  std::array<std::vector<boost::intrusive_ptr<Staged>>, 3> staged;
  std::vector<boost::intrusive_ptr<Staged>> running;
  std::vector<Wakeable*> deferred;
  std::size_t receivers = 0;  ///< Streams that hold a buffer while they wait.
  std::size_t most_receivers = 0;
};

template <class Item>
struct RecyclingAllocator {
  using value_type = Item;  // NOLINT(readability-identifier-naming)
  RecyclingAllocator() = default;
  template <class Other>
  RecyclingAllocator(const RecyclingAllocator<Other>& /*other*/) {}
  Item* allocate(std::size_t count) { return static_cast<Item*>(recycler::take(count * sizeof(Item))); }
  void deallocate(Item* items, std::size_t count) { recycler::give(items, count * sizeof(Item)); }
  bool operator==(const RecyclingAllocator&) const = default;
};

/// A handler whose operation Asio keeps in recycled memory.
template <class Handler>
struct Recycled : Handler {
  using allocator_type = RecyclingAllocator<char>;  // NOLINT(readability-identifier-naming)
  explicit Recycled(Handler handler) : Handler(std::move(handler)) {}
  [[nodiscard]] allocator_type get_allocator() const { return {}; }
};

}  // namespace stile
