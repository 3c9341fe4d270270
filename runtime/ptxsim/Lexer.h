//===- Lexer.h - PTX text as tokens -----------------------------*- C++ -*-===//

#ifndef TILE_PTXSIM_LEXER_H
#define TILE_PTXSIM_LEXER_H

#include "ptxsim/Module.h"

namespace tile::ptxsim {

struct Token {
  enum Kind : uint8_t {
    End,
    /// A name, or an opcode with all its modifiers.
    Word,
    /// A dot and one name.
    Directive,
    Number,
    String,
    Punctuation,
  };
  Kind kind = End;
  uint32_t line = 0;
  std::string_view text;
};

struct Literal {
  enum Kind : uint8_t { Integer, Single, Double };
  Kind kind = Integer;
  uint64_t bits = 0;

  /// Its encoding as a `type`, if it can be one.
  std::optional<uint64_t> convertTo(Type type) const;
};

/// Keeps the first error, and from then on is at its end. So a parser needs no
/// check after each step, only loops that stop at the end.
class TokenStream {
public:
  /// The tokens point into `text`.
  explicit TokenStream(std::string_view text);

  const Token &peek() const { return tokens[error ? tokens.size() - 1 : next]; }
  bool atEnd() const { return peek().kind == Token::End; }
  bool at(std::string_view text) const { return peek().text == text; }
  Token take();
  bool accept(std::string_view text);

  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);
  Literal expectLiteral();
  uint64_t expectInteger(uint64_t max);
  /// Skips from an opening brace to just past its partner.
  void skipBraces();
  /// Skips the rest of the line of the token last taken.
  void skipLine();

  size_t getPosition() const { return next; }
  void setPosition(size_t position) { next = position; }

  /// Reports at the line of the token last taken.
  void fail(const std::string &message);
  void failAt(uint32_t line, const std::string &message);
  void failExpected(std::string_view what);
  const std::optional<Fault> &getError() const { return error; }

private:
  uint32_t getLastLine() const { return tokens[next ? next - 1 : 0].line; }

  std::vector<Token> tokens;
  size_t next = 0;
  std::optional<Fault> error;
};

} // namespace tile::ptxsim

#endif // TILE_PTXSIM_LEXER_H
