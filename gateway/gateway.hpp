#pragma once

#include "gateway/admin/admin.hpp"
#include "gateway/file_watch.hpp"
#include "gateway/store/backend.hpp"
#include "gateway/worker.hpp"

namespace stile {

/// The running program: starts the store and the workers, reloads them, and drains them. Its own thread serves signals
/// and the admin listener, and no request.
class Gateway : private AdminHost {
 public:
  /// Throws Failure.
  Gateway(Setup setup, bool watches_file);

  /// Until SIGTERM or SIGINT. Throws Failure if it cannot start.
  void run();

 private:
  [[nodiscard]] const Setup& setup() const override { return setup_; }
  [[nodiscard]] bool is_ready() const override { return is_started_ && !is_draining_; }
  Report reload() override;
  Task<Stats> gather_stats() override;

  void bind_listeners();
  void on_started();
  /// Once Redis is up.
  void advise_on_store();
  Detached warn_of_stranded_claims();
  void reload_quietly();
  void drain();
  void on_part_finished();

  Setup setup_;
  const std::shared_ptr<const Config> started_with_;
  Loop loop_;
  std::vector<std::pair<const Listener*, File>> sockets_;
  std::optional<Backend> backend_;
  std::optional<StoreClient> store_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::optional<Admin> admin_;
  std::optional<FileWatch> watch_;
  Timer advice_due_{loop_, [this] { advise_on_store(); }};
  bool has_sought_stranded_claims_ = false;
  std::size_t unfinished_ = 0;  ///< Workers and background jobs that a drain waits for.
  bool is_started_ = false;
  bool is_draining_ = false;
};

}  // namespace stile
