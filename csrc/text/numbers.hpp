// One number of a text. Each parser gives the place after it, or null if it is not sure of one.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

namespace octvox::text {

inline constexpr std::uint64_t powers_of_ten[] = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};

// Every power of ten that a double holds exactly.
inline constexpr double exact_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                          1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                          1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

inline bool is_digit(char c) { return static_cast<unsigned char>(c - '0') < 10; }

struct Digits {
  std::uint64_t value;
  int count;
};

// The digits with which the next eight bytes begin, found with no branch on how many there are.
inline Digits leading_digits(const char* at) {
  std::uint64_t word;
  std::memcpy(&word, at, 8);
  if constexpr (std::endian::native == std::endian::big) word = __builtin_bswap64(word);
  word ^= 0x3030303030303030;
  // A carry between bytes can only come from one that is no digit, and the first of those counts.
  const std::uint64_t others = (word | (word + 0x7676767676767676)) & 0x8080808080808080;
  const int count = std::countr_zero(others) >> 3;
  if (count == 0) return {0, 0};
  word <<= 64 - 8 * count;
  // Neighbours join into pairs, fours and eights.
  word = (word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
  word = (word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
  return {word * (10'000ull << 32 | 1) >> 32, count};
}

// Appends to the digits of `value`, which may wrap.
inline const char* append_digits(const char* at, const char* end, std::uint64_t& value) {
  while (end - at >= 8) {
    const Digits digits = leading_digits(at);
    value = value * powers_of_ten[digits.count] + digits.value;
    at += digits.count;
    if (digits.count < 8) return at;
  }
  for (; at != end && is_digit(*at); ++at) value = value * 10 + (*at - '0');
  return at;
}

inline const char* skip_sign(const char* at, const char* end, bool& is_negative) {
  const char sign = at != end ? *at : '\0';
  is_negative = sign == '-';
  return at + (((sign - '+') & ~2) == 0);  // '+' or '-', with no branch to mispredict.
}

inline double with_sign(double size, bool is_negative) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | std::uint64_t{is_negative}
                                                                        << 63);
}

inline const char* parse_integer(const char* at, const char* end, std::int64_t& value) {
  bool is_negative;
  const char* const first = skip_sign(at, end, is_negative);
  std::uint64_t digits = 0;
  at = append_digits(first, end, digits);
  if (at == first || at - first > 18) return nullptr;
  value = static_cast<std::int64_t>(is_negative ? -digits : digits);
  return at;
}

// Any number with no sign, "nan" and "inf" included. Some standard libraries cannot do this.
[[gnu::noinline]] inline const char* parse_by_library([[maybe_unused]] const char* at,
                                                      [[maybe_unused]] const char* end,
                                                      [[maybe_unused]] char mark,
                                                      [[maybe_unused]] double& value) {
#ifdef __cpp_lib_to_chars
  char pointed[64];
  const char* first = at;
  if (mark != '.') {
    const auto swap_marks = [&](char c) { return c == mark ? '.' : c == '.' ? mark : c; };
    end = std::transform(at, at + std::min<std::ptrdiff_t>(end - at, 64), pointed, swap_marks);
    first = pointed;
  }
  const auto [after, error] = std::from_chars(first, end, value);
  // It would take a second sign, and "nan(anything)".
  if (error == std::errc() && *first != '-' && after[-1] != ')') return at + (after - first);
#endif
  return nullptr;
}

[[gnu::noinline]] inline const char* parse_any_real(const char* at, const char* end, char mark,
                                                    double& value) {
  bool is_negative;
  const char* const first = skip_sign(at, end, is_negative);
  std::uint64_t digits = 0;
  at = append_digits(first, end, digits);
  std::int64_t count = at - first, exponent = 0;
  if (at != end && *at == mark) {
    const char* const fraction = at + 1;
    at = append_digits(fraction, end, digits);
    exponent = fraction - at;
    count -= exponent;
  }
  if (at != end && (*at | 0x20) == 'e') {
    std::int64_t power;
    if (!(at = parse_integer(at + 1, end, power))) return nullptr;
    exponent += power;
  }

  double size;
  if (count > 0 && count <= 19 && digits <= 1ull << 53 && exponent >= -22 && exponent <= 22) {
    // Both operands are exact, so there is one rounding.
    size = static_cast<double>(static_cast<std::int64_t>(digits));
    size = exponent > 0 ? size * exact_powers[exponent] : size / exact_powers[-exponent];
  } else {
    double parsed = 0;
    const char* const word_end = count > 0 ? at : first + std::min<std::ptrdiff_t>(end - first, 8);
    at = parse_by_library(first, word_end, mark, parsed);
    if (count > 0 && at != word_end) return nullptr;
    size = parsed;
  }
  value = with_sign(size, is_negative);
  return at;
}

// Correctly rounded. `mark` is the decimal mark.
[[gnu::always_inline]] inline const char* parse_real(const char* at, const char* end, char mark,
                                                     double& value) {
  // Most numbers have under eight digits before the mark and at most eight after it, and end there.
  if (end - at >= 18) {
    bool is_negative;
    const char* next = skip_sign(at, end, is_negative);
    const Digits whole = leading_digits(next);
    next += whole.count;
    if (whole.count > 0 && whole.count < 8) {
      Digits fraction{0, 0};
      if (*next == mark) {
        fraction = leading_digits(next + 1);
        next += 1 + fraction.count;
      }
      if (!is_digit(*next) && (*next | 0x20) != 'e') {
        const std::int64_t digits = whole.value * powers_of_ten[fraction.count] + fraction.value;
        value = with_sign(static_cast<double>(digits) / exact_powers[fraction.count], is_negative);
        return next;
      }
    }
  }
  return parse_any_real(at, end, mark, value);
}

}  // namespace octvox::text
