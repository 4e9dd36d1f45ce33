#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "gateway/io/clock.hpp"
#include "rules/plan.hpp"

namespace stile {

struct Histogram {
  static constexpr std::array<long, 14> kBoundsInMicroseconds{
      100, 250, 500, 1000, 2500, 5000, 10'000, 25'000, 50'000, 100'000, 250'000, 1'000'000, 5'000'000, 30'000'000};
  void add(Clock::duration span);
  Histogram& operator+=(const Histogram& other);

  std::array<std::uint64_t, kBoundsInMicroseconds.size() + 1> counts{};
  Clock::duration sum{};
};

struct RuleCounts {
  std::array<std::uint64_t, 5> by_tally{};
  std::array<std::uint64_t, 4> by_outcome{};
};

/// The keys refused most in the last minutes, in a fixed number of slots. Two keys that share a slot wear each other
/// down, so the heavier one stays and its count is a lower bound.
class MostRefused {
 public:
  struct Entry {
    std::size_t hash = 0;
    std::uint64_t count = 0;
    std::string rule;
    std::string masked_key;
  };

  void add(const Check& check);
  /// Halves the counts once for every five minutes that have passed.
  void age(Time now);
  MostRefused& operator+=(const MostRefused& other);
  [[nodiscard]] std::vector<Entry> top(std::size_t count) const;

 private:
  std::array<Entry, 256> slots_;
  Time aged_at_ = Clock::now();
};

/// One worker's counts, which only it touches. The admin listener adds them up when it is asked.
struct Stats {
  Stats& operator+=(const Stats& other);

  std::map<std::string, RuleCounts> rules;          ///< By name, so they outlast a reload.
  std::array<std::uint64_t, 6> replies_by_class{};  ///< The first is for clients that left without one.
  Histogram redis;
  Histogram app;
  std::uint64_t connections_open = 0;
  std::uint64_t connections_accepted = 0;
  MostRefused most_refused;
  std::map<std::string, std::string> upstream_problems;  ///< By origin. Empty for one that takes connections.
};

}  // namespace stile
