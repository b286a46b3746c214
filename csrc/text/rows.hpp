// Lines of text, and the numbers in one. Strict: Python reads or explains whatever is refused here.
#pragma once

#include <limits>
#include <string_view>
#include <type_traits>
#include <vector>

#include "text/numbers.hpp"

namespace octvox::text {

struct Dialect {
  char separator;  // A space stands for any run of blanks.
  char mark;
};

// Where a row's values go.
template <class T>
struct Slots {
  T* first;
  std::int64_t step;

  T& operator[](std::int64_t i) const { return first[i * step]; }
};

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

inline bool is_row_end(const char* at, const char* end) { return at == end || is_line_end(*at); }

// A tab is a blank unless it is the separator.
inline const char* skip_blanks(const char* at, const char* end, char separator) {
  while (at != end && *at <= ' ' && (*at == ' ' || (*at == '\t' && separator != '\t'))) ++at;
  return at;
}

// Where each line that begins in [from, to) has its first character that is not blank.
inline std::vector<std::int64_t> find_rows(std::string_view text, std::size_t from, std::size_t to,
                                           bool begins_a_line, char separator) {
  const char* const end = text.data() + text.size();
  std::vector<std::int64_t> starts;
  const auto note_line = [&](std::size_t begin) {
    const char* const at = skip_blanks(text.data() + begin, end, separator);
    if (!is_row_end(at, end)) starts.push_back(at - text.data());
  };
  if (begins_a_line) note_line(from);
  const std::string_view part = text.substr(0, to);
  std::size_t feed = part.find('\n', from), carriage = part.find('\r', from);
  for (std::size_t next; (next = std::min(feed, carriage)) != part.npos;) {
    note_line(next + 1);
    if (next == feed) {
      feed = part.find('\n', next + 1);
    } else {
      carriage = part.find('\r', next + 1);
    }
  }
  return starts;
}

inline std::int64_t count_words(const char* at, const char* end) {
  std::int64_t words = 0;
  for (bool was_blank = true; !is_row_end(at, end); ++at) {
    const bool is_blank = *at == ' ' || *at == '\t';
    words += was_blank & !is_blank;
    was_blank = is_blank;
  }
  return words;
}

template <class T>
[[gnu::always_inline]] inline const char* parse_value(const char* at, const char* end, char mark,
                                                      T& value) {
  if constexpr (std::is_integral_v<T>) {
    return parse_integer(at, end, value);
  } else {
    double wide = 0;
    at = parse_real(at, end, mark, wide);
    value = static_cast<T>(wide);
    return at;
  }
}

// Whether the row is exactly `width` numbers, parted by blanks.
template <class T>
bool parse_words(const char* at, const char* end, char mark, Slots<T> values, std::int64_t width) {
  at = skip_blanks(at, end, ' ');
  for (std::int64_t i = 0; i < width; ++i) {
    const char* const after = parse_value(at, end, mark, values[i]);
    if (!after) return false;
    at = skip_blanks(after, end, ' ');
    if (at == after && i + 1 < width) return false;
  }
  return is_row_end(at, end);
}

// Whether the row is `width` cells, not all empty, and then only empty ones. Those give NaN.
template <class T>
bool parse_cells(const char* at, const char* end, Dialect dialect, Slots<T> values,
                 std::int64_t width) {
  const char separator = dialect.separator;
  bool has_number = false;
  for (std::int64_t i = 0;; ++i, ++at) {
    at = skip_blanks(at, end, separator);
    if (!is_row_end(at, end) && *at != separator) {
      const bool is_quoted = *at == '"';
      if (i >= width || !(at = parse_value(at + is_quoted, end, dialect.mark, values[i])))
        return false;
      if (is_quoted && (at == end || *at++ != '"')) return false;
      at = skip_blanks(at, end, separator);
      has_number = true;
    } else if (i < width) {
      if constexpr (std::is_integral_v<T>) return false;
      values[i] = std::numeric_limits<T>::quiet_NaN();
    }
    if (at == end || *at != separator) return is_row_end(at, end) && has_number && i + 1 >= width;
  }
}

template <class T>
bool parse_row(const char* at, const char* end, Dialect dialect, Slots<T> values,
               std::int64_t width) {
  return dialect.separator == ' ' ? parse_words(at, end, dialect.mark, values, width)
                                  : parse_cells(at, end, dialect, values, width);
}

}  // namespace octvox::text
