// Times, as certificates write them (RFC 5280, 4.1.2.5) and as people do (RFC 3339).
#pragma once

#include "formats/asn1/der.h"

namespace gpusign::x509 {

using Time = int64_t;                            // Seconds from the start of 1970, UTC.
inline constexpr Time kLastTime = 253402300799;  // The end of the year 9999.
inline constexpr Time kSecondsInDay = 86400;

bool next_is_time(const der::Reader& reader);
Time read_time(der::Reader& reader);

// Parses 2030-01-31; that with T12:00 or T12:00:00, in UTC unless it has an offset;
// 20300131120000Z; or Unix seconds, which need an '@' if they could be taken for a date.
std::optional<Time> parse_time(std::string_view text);

// Formats a time as 2030-01-31T12:00:00Z.
std::string format_time(Time time);

}  // namespace gpusign::x509
