#include "rules/scope.hpp"

#include "rules/text/pattern.hpp"
#include "rules/text/unicode.hpp"

namespace stile {
namespace {

template <class Node>
Node& made(std::unique_ptr<Node>& node) {
  if (!node) node = std::make_unique<Node>();
  return *node;
}

/// Whether `mine`, a list that leaves nothing out when empty, has a match for all that `theirs` lets in.
template <class Matches>
bool covers_list(const std::vector<std::string>& mine, const std::vector<std::string>& theirs, const Matches& matches) {
  return mine.empty() || (!theirs.empty() && std::ranges::all_of(theirs, matches));
}

}  // namespace

bool Scope::has_method(std::string_view method) const {
  return methods.empty() || std::ranges::any_of(methods, [&](const std::string& mine) {
           return iequals(mine, method) || (mine == "GET" && iequals(method, "HEAD"));
         });
}

bool Scope::has_method_of(const Request& request) const {
  if (has_method(request.method)) return true;
  for (auto [name, value] : request.headers) {
    while (overrides_method(name) && !value.empty()) {
      if (has_method(trim(take_until(value, ',')))) return true;
    }
  }
  return false;
}

bool Scope::covers(const Scope& other) const {
  const auto has_path = [&](const PathPattern& theirs) {
    return std::ranges::any_of(paths, [&](const PathPattern& mine) {
      return mine.covers(theirs) && (!exact || (other.exact && mine.segments.size() == theirs.segments.size()));
    });
  };
  const auto has_host = [&](const std::string& theirs) {
    return std::ranges::any_of(hosts, [&](const std::string& mine) { return matches_pattern(mine, theirs); });
  };
  return std::ranges::all_of(other.paths, has_path) && covers_list(hosts, other.hosts, has_host) &&
         covers_list(methods, other.methods, [&](const std::string& theirs) { return has_method(theirs); });
}

void ScopeIndex::add(std::size_t id, const Scope& scope) {
  for (const PathPattern& path : scope.paths) {
    const Entry entry{id, &path, scope.exact};
    if (scope.hosts.empty()) insert(any_host_, entry);
    for (const std::string& host : scope.hosts) insert(made(hosts_[host.substr(host.starts_with('*') ? 1 : 0)]), entry);
  }
}

void ScopeIndex::insert(Node& root, const Entry& entry) {
  Node* node = &root;
  for (const PathPattern::Segment& segment : entry.path->segments) {
    node->longest_literal = std::max(node->longest_literal, segment.text.size());
    node = &made(segment.is_placeholder ? node->placeholder : node->literals[segment.text]);
  }
  node->entries.push_back(entry);
}

void ScopeIndex::find(const Request& request, PathReader& reader, Visit visit) const {
  reader.read(request.path, [&](Segments segments) {
    walk(any_host_, segments, 0, visit);
    if (hosts_.empty()) return;
    walk_hosts(request.host, segments, visit);
    for (std::string_view list = request.forwarded_host; !list.empty();) {
      walk_hosts(trim(take_until(list, ',')), segments, visit);
    }
  });
}

void ScopeIndex::walk_hosts(std::string_view host, Segments segments, Visit visit) const {
  constexpr std::size_t kLongestName = 255;
  std::array<char, kLongestName> lower{};
  host = host_name(host);
  host.remove_prefix(host.size() - std::min(host.size(), kLongestName));
  const std::string_view name(lower.data(), std::transform(host.begin(), host.end(), lower.data(), to_lower));
  for (std::size_t start = 0; start < name.size(); start = name.find('.', start + 1)) {
    if (const auto found = hosts_.find(name.substr(start)); found != hosts_.end())
      walk(*found->second, segments, 0, visit);
  }
}

void ScopeIndex::walk(const Node& node, Segments segments, std::size_t depth, Visit visit) {
  const auto visit_entries = [&](const Node& reached, bool is_at_end) {
    for (const Entry& entry : reached.entries) {
      if (is_at_end || !entry.exact) visit(entry, segments);
    }
  };
  visit_entries(node, depth == segments.size());
  if (depth == segments.size()) return;
  if (node.placeholder) walk(*node.placeholder, segments, depth + 1, visit);
  if (node.literals.empty()) return;

  static constexpr ByteSet kFolded("abcdefghijklmnopqrstuvwxyz0123456789-_.");
  std::string folded;
  std::string_view segment = segments[depth];
  if (!kFolded.has_all(segment)) {
    fold(segment, folded);
    segment = folded;
  }
  if (const auto found = node.literals.find(segment); found != node.literals.end()) {
    walk(*found->second, segments, depth + 1, visit);
  }
  // A path that ends here also matches with an extension.
  for (std::size_t dot = segment.find('.'); dot <= node.longest_literal; dot = segment.find('.', dot + 1)) {
    const auto found = node.literals.find(segment.substr(0, dot));
    if (found != node.literals.end()) visit_entries(*found->second, depth + 1 == segments.size());
  }
}

}  // namespace stile
