#pragma once

#include "gateway/io/loop.hpp"
#include "gateway/observe/log.hpp"
#include "rules/plan.hpp"
#include "rules/text/json_writer.hpp"

namespace stile {

struct AccessRecord {
  std::string_view id;
  const Request& request;
  const Plan& plan;
  int status;
  std::string_view refused_by;
  std::string_view problem;
  Clock::duration total;
  Clock::duration in_redis;
  Clock::duration in_app;
};

/// One worker's access lines, handed to the writer a block at a time.
class AccessLog {
 public:
  explicit AccessLog(Loop& loop) : timer_(loop, [this] { flush(); }) {}

  void set_sink(AccessSink sink) {
    flush();
    sink_ = std::move(sink);
  }
  [[nodiscard]] bool is_on() const { return static_cast<bool>(sink_); }
  void add(const AccessRecord& record);
  void flush();

 private:
  void write_time();
  void write_rules(const Plan& plan);

  AccessSink sink_;
  Timer timer_;
  std::string lines_;
  std::string scratch_;
  JsonWriter json_{lines_};
  std::string time_;
  long second_ = 0;
};

}  // namespace stile
