#include "gateway/observe/log.hpp"

#include <spdlog/async.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <future>

#include "gateway/io/file.hpp"

namespace stile {
namespace {

using spdlog::details::thread_pool;

// One writer for each log, so that a stalled access log does not silence the other.
std::shared_ptr<thread_pool> message_writer;
std::shared_ptr<thread_pool> access_writer;
std::shared_ptr<spdlog::logger> messages;

std::shared_ptr<spdlog::logger> make_logger(spdlog::sink_ptr sink, const std::shared_ptr<thread_pool>& writer,
                                            const std::string& pattern, const std::string& line_end) {
  auto logger = std::make_shared<spdlog::async_logger>("stile", std::move(sink), writer,
                                                       spdlog::async_overflow_policy::overrun_oldest);
  logger->set_formatter(std::make_unique<spdlog::pattern_formatter>(pattern, spdlog::pattern_time_type::utc, line_end));
  logger->flush_on(spdlog::level::info);
  return logger;
}

void log(spdlog::level::level_enum level, std::string_view message) {
  if (messages) messages->log(level, spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace

void start_logs() {
  message_writer = std::make_shared<thread_pool>(4096, 1);
  access_writer = std::make_shared<thread_pool>(256, 1);
  messages =
      make_logger(std::make_shared<spdlog::sinks::stderr_sink_st>(), message_writer, "%Y-%m-%dT%T.%eZ %l: %v", "\n");
}

bool finish_logs() {
  std::packaged_task<void()> join([writers = std::array{std::move(message_writer), std::move(access_writer)},
                                   logger = std::move(messages)]() mutable {
    writers = {};
    logger.reset();
  });
  const std::future<void> joined = join.get_future();
  std::thread joiner(std::move(join));
  const bool is_done = joined.wait_for(1s) == std::future_status::ready;
  is_done ? joiner.join() : joiner.detach();
  return is_done;
}

void log_info(std::string_view message) { log(spdlog::level::info, message); }
void log_warning(std::string_view message) { log(spdlog::level::warn, message); }
void log_error(std::string_view message) { log(spdlog::level::err, message); }

AccessSink::AccessSink(const std::string& target) {
  if (target == "off") return;
  try {
    const spdlog::sink_ptr sink = target == "stdout"
                                      ? spdlog::sink_ptr(std::make_shared<spdlog::sinks::stdout_sink_st>())
                                      : std::make_shared<spdlog::sinks::basic_file_sink_st>(target);
    logger_ = make_logger(sink, access_writer, "%v", "");
    logger_->set_error_handler([](const std::string& problem) {
      static Throttle throttle;
      if (throttle.allows(1min)) std::fprintf(stderr, "error: cannot write the access log: %s\n", problem.c_str());
    });
  } catch (const spdlog::spdlog_ex& error) {
    throw Failure(std::string("access_log: ") + error.what());
  }
}

void AccessSink::write(std::string_view lines) const {
  if (logger_) logger_->log(spdlog::level::info, spdlog::string_view_t(lines.data(), lines.size()));
}

std::size_t AccessSink::dropped() { return access_writer ? access_writer->overrun_counter() : 0; }

}  // namespace stile
