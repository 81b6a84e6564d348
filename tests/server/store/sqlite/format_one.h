#pragma once

#include <gtest/gtest.h>
#include <sqlite3.h>

#include <filesystem>
#include <string>

namespace warpkin::server {

// Every later Warpkin must read this. Never edit it.
inline constexpr char kFormatOne[] = R"(
PRAGMA application_id = 1464551758;
PRAGMA user_version = 1;
CREATE TABLE collections (key INTEGER PRIMARY KEY, name TEXT UNIQUE, kind TEXT, measure TEXT,
  window TEXT, epsilon TEXT, gap TEXT, normalize TEXT, lengths TEXT, length INTEGER,
  channels INTEGER, checksum INTEGER);
CREATE TABLE commits (count INTEGER, checksum INTEGER);
INSERT INTO commits VALUES (5, -8213464378072455284);
CREATE TABLE series_1 (id TEXT UNIQUE, label TEXT, tags BLOB, channels INTEGER, points BLOB,
  checksum INTEGER);
CREATE TABLE recordings_2 (id TEXT UNIQUE, label TEXT, tags BLOB, channels INTEGER, clock TEXT,
  length INTEGER, checksum INTEGER);
CREATE TABLE pieces_2 (id TEXT, start INTEGER, points BLOB, times BLOB, checksum INTEGER,
  UNIQUE (id, start));
INSERT INTO collections VALUES (1, 'gait', 'series', 'erp', '2.5%', '0.1', '-1.5', 'center',
  'native', 0, 2, -6001828135594450980);
INSERT INTO collections VALUES (2, 'ecg', 'recordings', 'dtw', '12', '', '0', 'z', 'resample', 0,
  2, 383359020837584893);
INSERT INTO series_1 VALUES ('a', 'left',
  x'03000000616765010000006e08000000000000000080444004000000736974650100000074040000004f736c6f',
  2, x'000000000000f03f0000000000000040000000000000084000000000000012c0', -7981526875885475951);
INSERT INTO recordings_2 VALUES ('r', '', x'', 2, 'utc', 3, 7831345745265158286);
INSERT INTO pieces_2 VALUES ('r', 0,
  x'000000000000f03f000000000000f87f00000000000010400000000000001440',
  x'00000000000059400000000000405940', -973819888291372012);
INSERT INTO pieces_2 VALUES ('r', 2, x'00000000000008400000000000001840', x'0000000000a05940',
  -907352125078146628);
)";

inline void RunSqlOn(const std::filesystem::path& file, const std::string& sql) {
  sqlite3* handle = nullptr;
  sqlite3_open(file.c_str(), &handle);
  EXPECT_EQ(sqlite3_exec(handle, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(handle);
}

}  // namespace warpkin::server
