// How times are spelt, and the order that they give the points.
#include <initializer_list>
#include <string>

#include "absl/time/time.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/formats/tables/tables.h"

namespace warpkin::formats {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// A table with these times, and the values 1, 2, 3, ...
std::string Table(std::initializer_list<std::string> times, const std::string& name = "time") {
  std::string table = name + ",v\n";
  for (int value = 1; const std::string& time : times) {
    table += time + "," + std::to_string(value++) + "\n";
  }
  return table;
}

// The times of the table as a recording, or else the refusal.
std::string TimesOf(const std::string& table, const FileOptions& options = {}) {
  const std::string text = ReadRecordings("f.csv", table, options);
  if (text.starts_with("refused")) return text;
  const size_t first = text.find('@');
  return text.substr(first, text.find(" !") - first);
}

std::string DateOf(std::string_view text) {
  const std::optional<Time> time = ParseDate(text, {DateOrder::kDayFirst});
  return time ? FormatTime(time->value, ClockOf(time->kind)) : "none";
}

FileOptions InBerlin() {
  FileOptions options;
  EXPECT_TRUE(absl::LoadTimeZone("Europe/Berlin", &options.time_zone.emplace()));
  return options;
}

TEST(Dates, AreReadInTheirUsualSpellings) {
  for (const char* text :
       {"2024-01-31T13:05:00Z", "2024-01-31 13:05", "2024.1.31 13:05:00.000", "31/01/2024 1:05 pm",
        "Wed, 31 Jan 2024 13:05:00 GMT", "January 31, 2024, 13:05", "2024-01-31T18:35:00+0530",
        "2024-01-31 08:05:00 -05:00", "2024-Jan-31 14:05+01", "31. Jan. 2024 13:05",
        "31-01-24 13.05.00", "20240131T130500Z", "2024-01-31 13-05-00"}) {
    EXPECT_EQ(DateOf(text), "2024-01-31T13:05:00Z") << text;
  }
  for (const char* text :
       {"2023-02-29", "2024-01-31 25:00", "2024-01-31 10:61", "2024-01-31x", "2024-01-31 10:00 EST",
        "Jan", "13:00 PM", "Jan 31 09:30", "2024Q5", "2021-W53", "2024-257-01", "2024-001", ""}) {
    EXPECT_EQ(DateOf(text), "none") << text;
  }
  EXPECT_EQ(DateOf("01:00:00.5"), "3600.5");
  EXPECT_EQ(DateOf("1960-05-01 00:00:00.125"), "1960-05-01T00:00:00.125Z");
}

TEST(Periods, AreTheirFirstDay) {
  for (const char* text : {"2024Q2", "2024-Q2", "2024 q2", "Q2 2024", "2Q24", "2024-04", "04/2024",
                           "2024M04", "Apr-24", "24-Apr", "April 2024", "2024-W14", "2024W14"}) {
    EXPECT_EQ(DateOf(text), "2024-04-01T00:00:00Z") << text;
  }
  EXPECT_EQ(DateOf("2020-W01"), "2019-12-30T00:00:00Z");
  EXPECT_EQ(DateOf("2020-W53-5"), "2021-01-01T00:00:00Z");
  EXPECT_EQ(Csv("Month,a,b\nNov-23,1,5\nDec-23,2,6\nJan-24,4,9\n"), "a 1 2 4; b 5 6 9");
}

TEST(Dates, WithoutAYearKeepTheFilesOrderOnRequest) {
  for (const std::string& table :
       {Table({"Nov-29", "Nov-30", "Dec-01"}), Table({"Nov", "Dec", "Jan"}, "month")}) {
    EXPECT_THAT(Csv(table), Refused(", line 2", "--time-column none"));
    EXPECT_THAT(Csv(table, {.time_columns = {"none"}}), StartsWith("f:0 1 2 3 !"));
  }
}

TEST(Dates, AreReadInTheOrderThatFitsThemAll) {
  const std::string table = Table({"01/02/2024", "02/01/2024", "13/02/2024"});
  EXPECT_THAT(Csv(table), StartsWith("f:0 2 1 3 !"));
  EXPECT_THAT(Csv(table + "02/14/2024,4\n"), Refused(", line 5", "day first"));
  std::string long_table = "id,date,v\n";
  for (int i = 0; i < 12'000; ++i) long_table += "s" + std::to_string(i) + ",01/02/2024,1\n";
  EXPECT_THAT(Csv(long_table + "s0,31/01/2024,2\n"), StartsWith("s0 2 1; s1 1;"));
}

TEST(Dates, AreReadSoThatTheFileIsInOrder) {
  EXPECT_EQ(TimesOf(Table({"01/02/2024", "02/01/2024"})),
            "@2024-01-02T00:00:00Z @2024-02-01T00:00:00Z");
  EXPECT_EQ(TimesOf(Table({"24/01/31", "24/02/01"})),
            "@2024-01-31T00:00:00Z @2024-02-01T00:00:00Z");
  EXPECT_EQ(TimesOf(Table({"31-01-24", "01-02-24"})),
            "@2024-01-31T00:00:00Z @2024-02-01T00:00:00Z");
  EXPECT_EQ(Read("f.jsonl", R"({"values":[1,2],"times":["24/01/31","24/02/01"]})"), "f:0 1 2");
}

TEST(Dates, ThatLeaveTwoReadingsAreRefusedWhereItMatters) {
  const std::string in_order = Table({"01/01/2024", "01/02/2024", "01/03/2024"});
  EXPECT_EQ(Csv(in_order), "f:0 1 2 3");
  EXPECT_THAT(TimesOf(in_order), Refused(", line 2, column 1", "--date-order dmy"));
  const std::string shuffled = Table({"01/02/2024", "03/03/2024", "02/01/2024"});
  EXPECT_THAT(Csv(shuffled), Refused(", line 2, column 1", "--date-order mdy"));
  EXPECT_THAT(Csv(shuffled, {.date_order = DateOrder::kDayFirst}), StartsWith("f:0 3 1 2 !"));
}

TEST(Years, OfTwoDigitsFollowOneAnother) {
  const auto years = [](std::initializer_list<std::string> dates) {
    std::string text = TimesOf(Table(dates));
    for (size_t at = 0; (at = text.find("-12-31T00:00:00Z")) != std::string::npos;)
      text.erase(at, 16);
    return text;
  };
  EXPECT_EQ(years({"12/31/68", "12/31/69"}), "@1968 @1969");
  EXPECT_EQ(years({"12/31/48", "12/31/51", "12/31/99", "12/31/02"}), "@1948 @1951 @1999 @2002");
  EXPECT_EQ(years({"12/31/30", "12/31/90", "12/31/20"}), "@1930 @1990 @2020");
  EXPECT_THAT(Csv(Table({"Jan-01", "Dec-00", "Nov-99"})), StartsWith("f:0 3 2 1 !"));
}

TEST(TimesOfDay, PassMidnight) {
  EXPECT_EQ(TimesOf(Table({"23:58", "00:00", "12:00", "00:00"})), "@86280 @86400 @129600 @172800");
  EXPECT_THAT(Csv(Table({"00:01", "00:00", "23:59"})), StartsWith("f:0 3 2 1 !"));
  EXPECT_EQ(Csv("k,t,v\na,23:59,1\nb,23:59,5\na,00:00,2\nb,00:00,6\n"), "a 1 2; b 5 6");
  const std::string noon = Table({"12:58", "12:59", "1:00", "1:01"});
  EXPECT_THAT(Csv(noon), Refused(", line 4", "--time-column none"));
  EXPECT_THAT(Csv(noon, {.sort_times = true}), StartsWith("f:0 3 4 1 2 !"));
}

TEST(TimesOfDay, PassMidnightBetweenPieces) {
  std::string table = "time,v\n";
  constexpr int kMinutes = 300'000;
  for (int i = 0; i < kMinutes; ++i) {
    table +=
        absl::FormatTime("%H:%M,1\n", absl::FromUnixSeconds(int64_t{60} * i), absl::UTCTimeZone());
  }
  const auto contents = ReadAll<RecordingPiece>(Input::FromBytes("f.csv", table));
  ASSERT_TRUE(contents.ok()) << contents.status();
  EXPECT_GT(contents->items.size(), 2);
  EXPECT_EQ(contents->items.back().times.back(), 60 * (kMinutes - 1));
}

TEST(LocalTimes, ThatGoBackAtNightNeedTheirZone) {
  const std::string day = "2023-10-29 ";
  const std::string uneven =
      Table({day + "02:10:01", day + "02:40:01", day + "02:10:03", day + "02:40:03"});
  const std::string hourly = Table({day + "01:00", day + "02:00", day + "02:00", day + "03:00"});
  for (const std::string& table : {uneven, hourly}) {
    EXPECT_THAT(Csv(table),
                AllOf(Refused(", line 4", "--time-zone"), Not(HasSubstr("--repeated"))));
    EXPECT_THAT(Csv(table, InBerlin()), StartsWith("f:0 1 2 3 4"));
  }
  EXPECT_THAT(Csv(uneven, {.repeated_times = RepeatedTimes::kMean}), HasSubstr("--time-zone"));
  EXPECT_THAT(Csv(hourly, {.repeated_times = RepeatedTimes::kLast}), StartsWith("f:0 1 3 4 !"));
  EXPECT_EQ(
      TimesOf(hourly, InBerlin()),
      "@2023-10-28T23:00:00Z @2023-10-29T00:00:00Z @2023-10-29T01:00:00Z @2023-10-29T02:00:00Z");
  const std::string newest_first =
      Table({day + "03:00", day + "02:10", day + "02:40", day + "01:50"});
  EXPECT_THAT(Csv(newest_first), HasSubstr("--time-zone"));
  EXPECT_THAT(Csv(newest_first, InBerlin()), StartsWith("f:0 4 3 2 1 !"));
  EXPECT_THAT(Csv(Table({"2023-03-26 02:30"}), InBerlin()), Refused(", line 2", "skipped"));
  EXPECT_EQ(TimesOf(Table({"2023-07-01 12:00Z"}), InBerlin()), "@2023-07-01T12:00:00Z");
}

TEST(Counters, ThatStartAgainAreNotSorted) {
  for (const std::string& table :
       {Table({"22", "23", "0", "1"}, "hour"), Table({"10", "20", "30", "5"})}) {
    EXPECT_THAT(Csv(table), Refused("", "--time-column none --value-columns v"));
    EXPECT_EQ(Csv(table, {.time_columns = {"none"}, .value_columns = {"v"}}), "f:0 1 2 3 4");
  }
}

TEST(Dates, MayBeSplitOverColumns) {
  EXPECT_THAT(Csv("year,month,day,hour,temp,wind\n2009,12,31,23,1,NW\n2010,1,1,0,2,SE\n"),
              StartsWith("f:0 1 2 ! not used: \"wind\""));
  for (const char* table :
       {"#YY MM DD hh mm v\n2024 04 01 00 00 1\n", "Day,Month,Year,v\n1,Apr,24,1\n",
        "year,quarter,v\n2024,Q2,1\n", "year,week,v\n2024,14,1\n", "year,doy,v\n2024,92,1\n",
        "year,month,v\n2024.0,4.0,1\n", "date,hour,v\n2024-03-31,24,1\n",
        "Date;Time;v\n31/03/2024;24.00.00;1\n", "date,time,v\n20240401,00:00,1\n",
        "year,month,day,time,v\n2024,4,1,12:00 AM,1\n"}) {
    EXPECT_EQ(ReadRecordings("f.csv", table), "f:0 1 from 0 @2024-04-01T00:00:00Z") << table;
  }
  EXPECT_EQ(TimesOf("J,M,T,S,v\n2024,4,1,5,1\n", {.time_columns = {"1-4"}}),
            "@2024-04-01T05:00:00Z");
  EXPECT_THAT(Csv("month,day,v\n12,31,1\n1,1,2\n"),
              Refused(", line 2", "--time-column none --value-columns v"));
  EXPECT_EQ(TimesOf("hour,minute,v\n23,59,1\n0,0,2\n"), "@86340 @86400");
  EXPECT_THAT(Csv("year,month,day,v\n2024,2,28,1\n2024,2,30,2\n"),
              Refused(", line 3", "2024-2-30"));
}

TEST(Dates, TakeNoHeartRateOrDurationForTheirHour) {
  EXPECT_EQ(Csv("date,hr,steps\n2024-01-01,62,80\n2024-01-02,64,90\n"), "hr 62 64; steps 80 90");
  EXPECT_THAT(Csv("date,duration,km\n2024-01-01,20:10,4\n2024-01-02,45:10,8\n"),
              StartsWith("f:0 4 8"));
}

TEST(Dates, StayEvenWhenTheClocksChange) {
  const std::string days = Table({"2024-03-30", "2024-03-31", "2024-04-01"});
  EXPECT_EQ(Csv(days, InBerlin()), "f:0 1 2 3");
  EXPECT_THAT(Csv(days + "2024-04-03,4\n", InBerlin()), HasSubstr("uneven"));
}

TEST(Dates, OfATsfFileFollowTheCalendarOfTheirZone) {
  const auto read = [](const std::string& frequency, const std::string& start) {
    const std::string text =
        ReadRecordings("f.tsf",
                       "@attribute start_timestamp date\n@frequency " + frequency + "\n@data\n" +
                           start + " 00-00-00:1,2,3\n",
                       InBerlin());
    return text.substr(text.find('@'));
  };
  EXPECT_EQ(read("monthly", "2024-03-01"),
            "@2024-02-29T23:00:00Z @2024-03-31T22:00:00Z @2024-04-30T22:00:00Z");
  EXPECT_EQ(read("daily", "2024-03-30"),
            "@2024-03-29T23:00:00Z @2024-03-30T23:00:00Z @2024-03-31T22:00:00Z");
}

TEST(Numbers, AreDatesOnlyWithTheirUnit) {
  const std::string table = Table({"1700000000000", "1700000060000", "1700000180000"});
  FileOptions options = {.missing = Missing::kInterpolate, .time_step = TimeStep{60, true}};
  EXPECT_THAT(Csv(table, options), Refused(", line 2", "--time-unit"));
  options.time_unit = TimeUnit::kMilliseconds;
  EXPECT_THAT(Csv(table, options), StartsWith("f:0 1 2 2.5 3 !"));
  options.time_step = {60'000, false};
  EXPECT_THAT(Csv(table, options), StartsWith("f:0 1 2 2.5 3 !"));
  EXPECT_THAT(Csv(table, {.time_unit = TimeUnit::kSeconds}), Refused(", line 2", "year 9999"));

  const std::string nanoseconds = Table({"1700000000250000001"});
  EXPECT_THAT(TimesOf(nanoseconds), Refused(", line 2", "--time-unit ns"));
  EXPECT_EQ(TimesOf(nanoseconds, {.time_unit = TimeUnit::kNanoseconds}),
            "@2023-11-14T22:13:20.25Z");
}

}  // namespace
}  // namespace warpkin::formats
