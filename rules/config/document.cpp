#include "rules/config/document.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <sstream>
#include <unordered_set>

#include "rules/text/concat.hpp"
#include "rules/text/unicode.hpp"

namespace stile {
namespace {

// Aliases can make a small file into a huge or endless tree.
constexpr int kDeepest = 32;
constexpr std::size_t kMostNodes = 1'000'000;
constexpr std::size_t kMostText = 64 << 20;

struct TooLarge {
  int line;
};

class Reader {
 public:
  Reader(const Environment& environment, Findings& findings) : environment_(environment), findings_(findings) {}

  Node read(const YAML::Node& yaml, int line, int depth) {
    if (depth > kDeepest || ++nodes_ > kMostNodes || text_size_ > kMostText) throw TooLarge{line};
    Node node;
    node.line = line;
    if (yaml.IsScalar()) {
      node.type = expand(yaml.Scalar(), node) ? Node::Type::scalar : Node::Type::broken;
      node.is_quoted = yaml.Tag() != "?";
      text_size_ += node.text.size();
    } else if (yaml.IsSequence()) {
      node.type = Node::Type::list;
      for (const auto& item : yaml) node.items.push_back(read(item, item.IsNull() ? line : line_of(item), depth + 1));
    } else if (yaml.IsMap()) {
      node.type = Node::Type::map;
      read_members(yaml, node, depth);
    }
    return node;
  }

 private:
  static int line_of(const YAML::Node& yaml) { return yaml.Mark().line + 1; }

  bool fail(int line, std::string message) {
    findings_.errors.push_back({line, std::move(message)});
    return false;
  }

  void read_members(const YAML::Node& yaml, Node& map, int depth) {
    std::unordered_set<std::string> names;
    std::vector<Node> merged;
    for (const auto& member : yaml) {
      Node value = read(member.second, line_of(member.first), depth + 1);
      value.name = member.first.IsScalar() ? member.first.Scalar() : "";
      text_size_ += value.name.size();
      if (value.name.empty() || !is_utf8(value.name)) {
        fail(value.line, "a name must be plain UTF-8 text; quote a value that starts with '{'");
      } else if (!names.insert(value.name).second) {
        fail(value.line, concat("'", value.name, "' is given twice"));
      } else if (value.name != "<<") {
        map.items.push_back(std::move(value));
      } else {
        merged = value.type == Node::Type::list ? value.items : std::vector{value};
      }
    }
    for (Node& base : merged) {
      if (base.type != Node::Type::map) fail(base.line, "'<<' takes a mapping");
      for (Node& member : base.items) {
        if (base.type == Node::Type::map && names.insert(member.name).second) map.items.push_back(std::move(member));
      }
    }
  }

  bool expand(std::string_view text, Node& node) {
    if (!is_utf8(text)) return fail(node.line, "this line is not UTF-8; save the file as UTF-8");
    for (std::size_t start = text.find("${"); start != npos; start = text.find("${")) {
      const bool is_escaped = start > 0 && text[start - 1] == '$';
      node.text += text.substr(0, start);
      text.remove_prefix(start + 2);
      if (is_escaped) {
        node.text += '{';
        continue;
      }
      if (!contains(text, '}')) return fail(node.line, "'${' has no closing '}'; write '$${' for the text itself");
      const std::string name(take_until(text, '}'));
      const auto value = environment_(name);
      if (!value) return fail(node.line, concat("the environment variable ", name, " is not set"));
      node.text += *value;
    }
    node.text += text;
    return true;
  }

  const Environment& environment_;
  Findings& findings_;
  std::size_t nodes_ = 0;
  std::size_t text_size_ = 0;
};

/// Notes where a document starts, and nothing else.
struct DocumentStart : YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark mark) override { start = mark; }
  void OnDocumentEnd() override {}
  void OnNull(Mark /*mark*/, YAML::anchor_t /*anchor*/) override {}
  void OnAlias(Mark /*mark*/, YAML::anchor_t /*anchor*/) override {}
  void OnScalar(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/, Text /*value*/) override {}
  void OnSequenceStart(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/, Style /*style*/) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark /*mark*/, Text /*tag*/, YAML::anchor_t /*anchor*/, Style /*style*/) override {}
  void OnMapEnd() override {}

  YAML::Mark start = YAML::Mark::null_mark();
};

/// At a stray `,` yaml-cpp reads empty documents until memory runs out, without moving on.
std::vector<YAML::Node> load_documents(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  DocumentStart document;
  for (int last = -1; parser.HandleNextDocument(document); last = document.start.pos) {
    if (document.start.pos == last) throw YAML::ParserException(document.start, "a stray character, such as a comma");
  }
  return YAML::LoadAll(text);
}

std::string syntax_hint(std::string_view text, int line) {
  for (const std::string_view lookalike : {"\u00A0", "\u3000", "\uFF1A"}) {
    const std::size_t at = text.find(lookalike);
    const long found_in = std::ranges::count(text.substr(0, at), '\n') + 1;
    if (at != npos && std::abs(found_in - line) <= 1) {
      return concat("; line ", Decimal(found_in),
                    " has a no-break or full-width character that looks like a space or a colon");
    }
  }
  while (--line > 0) take_until(text, '\n');
  const std::string_view typed = before(text, '\n');
  if (typed.substr(0, typed.find_first_not_of(" \t")).find('\t') != npos) return "; indent with spaces, not tabs";
  if (typed.find_first_of("*{") == npos) return {};
  return R"(; a value that starts with '*' or holds '{' or '${' may need quotes, as in "*.example.com")";
}

}  // namespace

Node read_document(const std::string& text, const Environment& environment, Findings& findings) {
  try {
    std::vector<YAML::Node> documents = load_documents(text);
    std::vector<YAML::Node> filled;
    std::ranges::copy_if(documents, std::back_inserter(filled), [](const YAML::Node& each) { return !each.IsNull(); });
    if (filled.size() > 1) {
      findings.errors.push_back({filled[1].Mark().line + 1, "a second YAML document starts here; the file takes one"});
    }
    return filled.empty() ? Node{} : Reader(environment, findings).read(filled[0], 1, 0);
  } catch (const YAML::Exception& error) {
    const int line = std::max(error.mark.line + 1, 1);
    findings.errors.push_back({line, concat("not valid YAML: ", error.msg, syntax_hint(text, line))});
  } catch (const TooLarge& error) {
    findings.errors.push_back({error.line, "the file nests more than 32 deep, or its aliases make it too large"});
  }
  Node broken;
  broken.type = Node::Type::broken;
  return broken;
}

}  // namespace stile
