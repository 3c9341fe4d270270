//===- Lexer.cpp - PTX text as tokens -------------------------------------===//

#include "ptxsim/Lexer.h"

#include "ptxsim/Text.h"

#include <algorithm>
#include <bit>

namespace tile::ptxsim {

static bool isDigit(char c) { return c >= '0' && c <= '9'; }

static bool isNamePart(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || isDigit(c) ||
         c == '_' || c == '$';
}

/// Takes text that starts with neither a space nor a comment. The result is
/// `End` if no token starts so.
static Token scanToken(std::string_view text) {
  auto at = [&](size_t i) { return i < text.size() ? text[i] : '\0'; };
  char first = text.front();
  size_t size = 1;
  Token::Kind kind = Token::End;
  if (isDigit(first)) {
    kind = Token::Number;
    bool isDecimal = true;
    for (;; ++size) {
      char c = at(size);
      if (isDecimal && (c == 'e' || c == 'E') &&
          (at(size + 1) == '-' || at(size + 1) == '+'))
        ++size;
      else if (!isNamePart(c) && c != '.')
        break;
      isDecimal &= isDigit(c) || c == '.';
    }
  } else if (isNamePart(first) || first == '%') {
    kind = Token::Word;
    while (isNamePart(at(size)) || at(size) == '.' ||
           (at(size) == ':' && at(size + 1) == ':'))
      size += at(size) == ':' ? 2 : 1;
  } else if (first == '.') {
    kind = Token::Directive;
    while (isNamePart(at(size)))
      ++size;
  } else if (first == '"') {
    size = text.find_first_of("\"\n", 1);
    if (at(size) == '"') {
      kind = Token::String;
      ++size;
    }
  } else if (std::string_view("{}[]()<>,;:@!|+-=").find(first) !=
             std::string_view::npos) {
    kind = Token::Punctuation;
  }
  return {kind, 0, text.substr(0, size)};
}

TokenStream::TokenStream(std::string_view text) {
  uint32_t line = 1;
  while (!text.empty() && !error) {
    char first = text.front();
    size_t size = 1;
    if (first == '\n') {
      ++line;
    } else if (text.starts_with("//")) {
      size = std::min(text.find('\n'), text.size());
    } else if (text.starts_with("/*")) {
      size = text.find("*/", 2);
      if (size == std::string_view::npos) {
        failAt(line, "unterminated comment");
        break;
      }
      size += 2;
      line += std::ranges::count(text.substr(0, size), '\n');
    } else if (first != ' ' && first != '\t' && first != '\r') {
      Token token = scanToken(text);
      if (token.kind == Token::End)
        failAt(line, concat("unexpected character ",
                            toHex(static_cast<unsigned char>(first))));
      token.line = line;
      tokens.push_back(token);
      size = token.text.size();
    }
    text.remove_prefix(size);
  }
  tokens.push_back({Token::End, line, {}});
}

Token TokenStream::take() { return atEnd() ? peek() : tokens[next++]; }

bool TokenStream::accept(std::string_view text) {
  if (!at(text))
    return false;
  take();
  return true;
}

void TokenStream::expect(std::string_view text) {
  if (!accept(text))
    failExpected(concat("'", text, "'"));
}

std::string_view TokenStream::expect(Token::Kind kind, std::string_view what) {
  if (peek().kind != kind)
    failExpected(what);
  return take().text;
}

template <typename T, typename... Base>
static std::optional<T> parseNumber(std::string_view text, Base... base) {
  T value = 0;
  auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || stop != text.data() + text.size())
    return std::nullopt;
  return value;
}

static std::optional<Literal> parseLiteral(std::string_view text) {
  auto parse = [](Literal::Kind kind, std::string_view digits,
                  int base) -> std::optional<Literal> {
    if (kind == Literal::Integer && digits.ends_with('U'))
      digits.remove_suffix(1);
    if (std::optional<uint64_t> bits = parseNumber<uint64_t>(digits, base))
      return Literal{kind, *bits};
    return std::nullopt;
  };
  std::string_view prefix = text.substr(0, 2);
  if ((prefix == "0f" || prefix == "0F") && text.size() == 10)
    return parse(Literal::Single, text.substr(2), 16);
  if ((prefix == "0d" || prefix == "0D") && text.size() == 18)
    return parse(Literal::Double, text.substr(2), 16);
  if (prefix == "0x" || prefix == "0X")
    return parse(Literal::Integer, text.substr(2), 16);
  if (prefix == "0b" || prefix == "0B")
    return parse(Literal::Integer, text.substr(2), 2);
  if (text.find_first_of(".eE") == std::string_view::npos)
    return parse(Literal::Integer, text, text.starts_with('0') ? 8 : 10);
  if (std::optional<double> value = parseNumber<double>(text))
    return Literal{Literal::Double, std::bit_cast<uint64_t>(*value)};
  return std::nullopt;
}

std::optional<uint64_t> Literal::convertTo(Type type) const {
  if (kind == Integer)
    return type.isFloat() ? std::nullopt : std::optional(bits);
  bool isOwnWidth = type.bits == (kind == Single ? 32 : 64);
  if (isOwnWidth && (type.kind == Type::Bits || type.isFloat()))
    return bits;
  if (!type.isSingle() && !type.isDouble())
    return std::nullopt;
  return pack(unpack(bits, kind == Single ? kSingle : kDouble),
              type.getFormat(), Rounding::NearestEven);
}

Literal TokenStream::expectLiteral() {
  bool negative = accept("-");
  std::string_view text = expect(Token::Number, "a number");
  std::optional<Literal> literal = parseLiteral(text);
  if (!literal) {
    fail(concat("malformed number '", text, "'"));
    return {};
  }
  if (negative && literal->kind == Literal::Integer)
    literal->bits = -literal->bits;
  else if (negative)
    literal->bits ^=
        (literal->kind == Literal::Single ? kSingle : kDouble).getSignBit();
  return *literal;
}

uint64_t TokenStream::expectInteger(uint64_t max) {
  Literal literal = expectLiteral();
  if (literal.kind == Literal::Integer && literal.bits <= max)
    return literal.bits;
  fail(concat("expected an integer of at most ", max));
  return 0;
}

void TokenStream::skipBraces() {
  expect("{");
  size_t depth = 1;
  while (depth && !atEnd()) {
    std::string_view text = take().text;
    depth += text == "{";
    depth -= text == "}";
  }
  if (depth)
    failExpected("'}'");
}

void TokenStream::skipLine() {
  uint32_t line = getLastLine();
  while (!atEnd() && peek().line == line)
    take();
}

void TokenStream::fail(const std::string &message) {
  failAt(getLastLine(), message);
}

void TokenStream::failAt(uint32_t line, const std::string &message) {
  if (!error)
    error = {FaultKind::InvalidPtx, concat("PTX line ", line, ": ", message)};
}

void TokenStream::failExpected(std::string_view what) {
  failAt(peek().line,
         concat("expected ", what, ", found ",
                atEnd() ? "the end" : concat("'", peek().text, "'")));
}

} // namespace tile::ptxsim
