#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "rules/request/message.hpp"
#include "rules/request/path.hpp"

namespace stile {

/// The requests that a rule or a route is about. An empty list leaves nothing out.
struct Scope {
  std::vector<PathPattern> paths{PathPattern::parse("/")};
  bool exact = false;
  std::vector<std::string> methods;  ///< In upper case.
  std::vector<std::string> hosts;    ///< In lower case; `*.example.com` for subdomains.

  [[nodiscard]] bool is_everything() const {
    return paths.size() == 1 && paths[0].segments.empty() && !exact && methods.empty() && hosts.empty();
  }
  [[nodiscard]] bool has_method(std::string_view method) const;
  /// By its own method, or by one that an override header names.
  [[nodiscard]] bool has_method_of(const Request& request) const;
  /// Whether every request in `other` is in this one.
  [[nodiscard]] bool covers(const Scope& other) const;
};

/// Finds the scopes whose host and path match, in a time that does not depend on how many do not.
class ScopeIndex {
 public:
  struct Entry {
    std::size_t id;
    const PathPattern* path;
    bool exact;
  };
  using Visit = FunctionRef<void(const Entry&, Segments)>;

  /// The scope must stay where it is.
  void add(std::size_t id, const Scope& scope);
  /// Visits a scope once for each of its paths and each reading of the request's that match.
  void find(const Request& request, PathReader& reader, Visit visit) const;

 private:
  struct Node;
  using Children = std::unordered_map<std::string, std::unique_ptr<Node>, TextHash, std::equal_to<>>;
  struct Node {
    std::vector<Entry> entries;
    Children literals;
    std::unique_ptr<Node> placeholder;
    std::size_t longest_literal = 0;
  };

  static void insert(Node& root, const Entry& entry);
  static void walk(const Node& node, Segments segments, std::size_t depth, Visit visit);
  void walk_hosts(std::string_view host, Segments segments, Visit visit) const;

  Node any_host_;
  Children hosts_;  ///< By name, or by ".example.com" for its subdomains.
};

}  // namespace stile
