#include "gateway/store/call.hpp"

#include <openssl/sha.h>
#include <sodium.h>

#include <boost/crc.hpp>

#include "rules/script.hpp"

namespace stile {
namespace {

Script make_script(bool runs_when_full) {
  Script script{script_source(runs_when_full), {}};
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(script.source.data()), script.source.size(), digest.data());
  std::array<char, 2 * SHA_DIGEST_LENGTH + 1> hex{};
  script.sha = sodium_bin2hex(hex.data(), hex.size(), digest.data(), digest.size());
  return script;
}

}  // namespace

void begin_command(std::string& command, std::size_t words) {
  command.clear();
  append(command, "*", Decimal(words), "\r\n");
}

void append_word(std::string& command, std::string_view word) {
  append(command, "$", Decimal(word.size()), "\r\n", word, "\r\n");
}

std::string command_of(std::span<const std::string_view> words) {
  std::string command;
  begin_command(command, words.size());
  for (const std::string_view word : words) append_word(command, word);
  return command;
}

const std::array<Script, 2>& scripts() {
  static const std::array both{make_script(false), make_script(true)};
  return both;
}

int slot_of(std::string_view record) {
  boost::crc_optimal<16, 0x1021> crc;
  crc.process_bytes(record.data(), record.size());
  return crc.checksum() % kClusterSlots;
}

}  // namespace stile
