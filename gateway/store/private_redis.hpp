#pragma once

#include <filesystem>
#include <mutex>
#include <thread>

#include "gateway/store/child.hpp"
#include "rules/config/config.hpp"

namespace stile {

/// The Redis that stile runs itself in `data_dir`: restarted when it dies, and gone when stile is.
///
/// Two locks guard the folder. A gateway holds stile.lock, so that there is only one. Whichever Redis has the files
/// holds redis.lock, so that a new one starts only when the last has gone.
class PrivateRedis {
 public:
  enum class For {
    gateway,
    command,  ///< Uses the gateway's Redis if there is one.
  };

  /// Throws Failure.
  PrivateRedis(const Config& config, For whom);
  ~PrivateRedis();

  [[nodiscard]] Endpoint endpoint() const;
  /// Why it could not be started; empty unless that has happened.
  [[nodiscard]] std::string failure() const;

 private:
  File open_in_folder(const char* name) const;
  void supervise();
  /// Returns why the server ended, or nothing if it was told to stop.
  std::string run_server();
  bool mend_torn_file(std::string_view output);
  void sync_files() const;
  /// False if it was told to stop.
  [[nodiscard]] bool pause(Duration span) const;

  std::filesystem::path path_;
  std::size_t max_memory_;
  std::string family_;  ///< "redis" or "valkey".
  File folder_;
  File gateway_lock_;
  File server_lock_;
  File stop_;
  std::thread supervisor_;
  mutable std::mutex mutex_;
  std::string failure_;
};

}  // namespace stile
