#include <string>

#include "fmt/core.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/formats/tables/tables.h"

namespace warpkin::formats {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Ucr, ReadsEachSeparatorWithTheLabelFirst) {
  for (const char* text :
       {"2\t0.5\t-1\n-1\t3\t4\n", "2,0.5,-1\r\n-1,3,4", "2.0e+000 5e-001 -1\n-1 3 4\n",
        "   2.0000000e+00   5.0e-01  -1.0e+00\n  -1.0000000e+00   3.0e+00   4.0e+00\n"}) {
    EXPECT_EQ(Read("dir/A_TRAIN.txt", text), "A_TRAIN:0 [2] 0.5 -1; A_TRAIN:1 [-1] 3 4") << text;
  }
  EXPECT_EQ(Read("A_TEST", "cat 1 2\ndog 3 4\n"), "A_TEST:0 [cat] 1 2; A_TEST:1 [dog] 3 4");
  EXPECT_EQ(Read("stdin", "1 5 6\n", {.format = Format::kUcr}), "stdin:0 [1] 5 6");
}

TEST(Ucr, LosesNoRowToTheSearchForAHeader) {
  EXPECT_EQ(Read("A_TEST", "a,1,2\n1,3,4\n1,5,6\n"),
            "A_TEST:0 [a] 1 2; A_TEST:1 [1] 3 4; A_TEST:2 [1] 5 6");
  EXPECT_THAT(Read("A_TEST", "1,1,x\n1,3,x\n"), HasSubstr("line 1, column 3: expected a number"));
  EXPECT_EQ(Read("A_TEST.csv", "class,a,b\n1,3,4\n"), "A_TEST:0 [1] 3 4");
}

TEST(Ucr, GivesWayToAHeader) {
  EXPECT_EQ(Read("x_TRAIN.csv", "timestamp,value\n0,6.5\n1,7.5\n"), "x_TRAIN:0 6.5 7.5");
  EXPECT_EQ(Read("x_TEST.csv", "u,v\n1,6\n2,7\n"), "u 1 2; v 6 7");
  EXPECT_EQ(Read("x_TEST.csv", "t0,t1,label\n1,6,a\n"), "x_TEST:0 [a] 1 6");
  EXPECT_EQ(Read("x_TEST.txt", "1\n6\n"), "x_TEST:0 1 6");
}

TEST(Rows, DropsPaddingAndTakesUnequalRows) {
  EXPECT_EQ(Csv("0.5,2,NaN,NaN\n1.5,2,,\n2.5\n3.5,1,2,3,4\n"),
            "f:0 0.5 2; f:1 1.5 2; f:2 2.5; f:3 3.5 1 2 3 4");
}

TEST(Rows, FindsIdsLabelsAndPointsByTheHeader) {
  EXPECT_EQ(Csv("ID,Label,t0,t1\na,2.0,1,2\nb,x,3,4\n"), "a [2.0] 1 2; b [x] 3 4");
  EXPECT_EQ(Csv("id,0,1,2\n7,4,2,9\n8,1,1,1\n"), "7 4 2 9; 8 1 1 1");
  EXPECT_EQ(Csv("att1,att2,att3,target\n1,2,3,5\n4,5,6,7\n"), "f:0 [5] 1 2 3; f:1 [7] 4 5 6");
  EXPECT_EQ(Csv("Land,1960,1961\nx,1,5\ny,3,4\n"), "x 1 5; y 3 4");
  EXPECT_EQ(Csv("store,2024-01-01,2024-01-02\nnorth,1,2\nsouth,3,4\n"), "north 1 2; south 3 4");
  EXPECT_THAT(Csv(",0,1\n0,5.5,6\n1,7,8\n"), StartsWith("f:0 5.5 6; f:1 7 8 ! not used: column 1"));
  EXPECT_EQ(Csv("id,age,t0,t1,t2\na,40,1,2,3\n"), "a {age=40} 1 2 3");
  EXPECT_EQ(Csv("shop,Nov,Dec,Jan\nx,1,5,2\ny,3,4,2\n"), "x 1 5 2; y 3 4 2");
  EXPECT_EQ(Csv("0,1,2,3,4,5,6,7\n.5,.5,.5,.5,.5,.5,.5,.5\n"),
            "f:0 0.5 0.5 0.5 0.5 0.5 0.5 0.5 0.5");
}

TEST(Rows, TakesThePointsInTheOrderThatTheirNamesStandFor) {
  const auto read = [](const std::string& names, const FileOptions& options = {}) {
    return Csv("id," + names + "\na,1,2,3,4\n", options);
  };
  EXPECT_THAT(read("t0,t1,t10,t2"), StartsWith("a 1 2 4 3 ! took"));
  EXPECT_THAT(read("2024-04-01,2024-03-01,2024-02-01,2024-01-01"), StartsWith("a 4 3 2 1 ! took"));
  for (const char* names : {"22:00,23:00,00:00,01:00", "t-3,t-2,t-1,t-0", "t0.1,t0.2,t0.5,t1.0",
                            "X850.5,X851,X852,X853", "12/30/99,12/31/99,1/1/00,1/2/00",
                            "2020Q3,2020Q4,2021Q1,2021Q2"}) {
    EXPECT_EQ(read(names), "a 1 2 3 4") << names;
  }
  for (const char* names : {"t3,t2,t1,t0", "h22,h23,h0,h1"}) {
    EXPECT_THAT(read(names), Refused("", "--value-columns 2-5"));
    EXPECT_EQ(read(names, {.value_columns = {"2-5"}}), "a 1 2 3 4");
  }
  EXPECT_EQ(read("t-3,t-2,t-1,t", {.layout = Layout::kRows}), "a 1 2 3 4");
  EXPECT_THAT(read("t3,t2,t1,t0", {.sort_times = true}), StartsWith("a 4 3 2 1"));
  EXPECT_THAT(read("x1,y1,x2,y2"), Refused("", "--channel-names x,y"));
  EXPECT_EQ(read("x1,y1,x2,y2", {.channel_names = {"x", "y"}}), "a <x> <y> 1 3 | 2 4");
  EXPECT_EQ(read("x1,x2,y1,y2", {.channel_names = {"Y", "X"}}), "a <Y> <X> 3 4 | 1 2");
  EXPECT_EQ(Csv("id,t1,t0\na,1,2\n", {.value_columns = {"t0", "t1"}}), "a 2 1");
  EXPECT_EQ(Csv("id,12/01/2024,13/01/2024,01/02/2024\na,1,2,3\n"), "a 1 2 3");
  EXPECT_EQ(Csv("id,01/12/2024,01/13/2024,02/01/2024\na,1,2,3\n"), "a 1 2 3");
}

TEST(Rows, KeepsTextAsItIsWritten) {
  EXPECT_EQ(Csv("id,label,t0,t1\n01,1.1,1,2\n1,1.10,1,2\n1.0,007,1,2\nd,1e3,1,2\ne,2.0e+00,1,2\n"),
            "01 [1.1] 1 2; 1 [1.10] 1 2; 1.0 [007] 1 2; d [1e3] 1 2; e [2] 1 2");
  EXPECT_EQ(Csv("id,tag:v,tag:n,tag:c,t0,t1\na,1.1,9007199254740993,12E3,1,2\n"
                "b,1.10,18446744073709551615,1e-05,1,2\n"),
            "a {c='12E3'} {n=9007199254740993} {v='1.1'} 1 2; "
            "b {c=1e-05} {n='18446744073709551615'} {v='1.10'} 1 2");
}

TEST(Rows, KeepsOtherColumnsAsTagsAndJoinsThoseOfAnId) {
  const std::string header = "Province,Country,Lat,1/22/20,1/23/20\n";
  EXPECT_EQ(Csv(header + ",A,1.5,0,1\nN,C,5.5,1,4\nS,C,7.5,2,5\n"),
            "A {Country='A'} {Lat=1.5} 0 1; N/C {Country='C'} {Lat=5.5} {Province='N'} 1 4; "
            "S/C {Country='C'} {Lat=7.5} {Province='S'} 2 5");
  EXPECT_EQ(Csv(header + ",A,1.5,0,1\n,B,2,1,4\n"),
            "A {Country='A'} {Lat=1.5} 0 1; B {Country='B'} {Lat=2} 1 4");
  EXPECT_THAT(Csv(header + "N,C,5.5,1,4\n", {.id_columns = {"2", "1"}, .tag_columns = {"none"}}),
              StartsWith("C/N 1 4 ! not used: \"Lat\""));
}

TEST(Rows, RefusesALastRowThatIsCutShort) {
  for (const char* last : {"c,5,6", "c,5,6,", "c"}) {
    EXPECT_THAT(Csv(std::string("id,t0,t1,t2\na,1,2,3\nb,4,3,2\n") + last),
                Refused(", line 4", "cut short"));
  }
  EXPECT_THAT(Read("A_TEST", "1 2 3\n1 2"), HasSubstr("cut short"));
  EXPECT_THAT(ReadRecordings("f.csv", "t,x,y\n0,1,2\n1,3"), Refused(", line 3", "cut short"));
  EXPECT_EQ(Csv("id,t0,t1,t2\na,1,2,3\nb,4,3\n"), "a 1 2 3; b 4 3");
  EXPECT_EQ(Csv("id,t0,t1,t2\na,1,2,\nb,4,3,"), "a 1 2; b 4 3");
}

TEST(Rows, WarnsOfARowOfTotals) {
  EXPECT_THAT(Csv("id,t0,t1\na,1,2\nTotal,1,2\n"), StartsWith("a 1 2; Total 1 2 ! line 3 may sum"));
}

TEST(Rows, TakesTextInFrontAsIdsUnlessItRepeats) {
  EXPECT_EQ(Csv("a,1,2\nb,3,5\n"), "a 1 2; b 3 5");
  EXPECT_EQ(Csv("a,1,2\na,3,5\n"), "f:0 [a] 1 2; f:1 [a] 3 5");
}

TEST(Rows, FollowsFlags) {
  EXPECT_EQ(Csv("k,zip,site,a,b\nx,007,3,1,2\n", {.id_prefix = "p/",
                                                  .id_columns = {"K"},
                                                  .tag_columns = {"2", "site"},
                                                  .value_columns = {"4-"}}),
            "p/x {site=3} {zip='007'} 1 2");
  EXPECT_EQ(Csv("1,2,3\n4,5,6\n", {.label_column = "3"}), "f:0 [3] 1 2; f:1 [6] 4 5");
  EXPECT_EQ(Csv("1,2,3\n4,5,6\n", {.layout = Layout::kRows}), "f:0 1 2 3; f:1 4 5 6");
  EXPECT_EQ(Csv("1,2,3\n4,5,6\n", {.label_column = "none"}), "f:0 1 2 3; f:1 4 5 6");
  EXPECT_THAT(Csv("a,b\n1,2\n", {.id_columns = {"c"}}),
              Refused("", "no column \"c\"; the columns are \"a\", \"b\""));
}

TEST(Columns, GivesASeriesAColumnOrOneWithChannels) {
  const std::string table = "Time (s),x,y\n1,5,7\n0,4,6\n2,3,\n";
  EXPECT_THAT(Csv(table), StartsWith("x 4 5 3; y 6 7 ! put 2 series in time order"));
  EXPECT_EQ(Csv("x,y\n1,2\n3,4\n", {.layout = Layout::kChannels}), "f:0 <x> <y> 1 3 | 2 4");
  EXPECT_EQ(Csv("s1,s2\n1,2\n3,4\n"), "s1 1 3; s2 2 4");
  EXPECT_EQ(Csv("date,101,102\n2024-01-01,1,2\n2024-01-02,3,4\n"), "101 1 3; 102 2 4");
  EXPECT_EQ(Csv("# x y\n1 2\n3 4\n"), "x 1 3; y 2 4");
  EXPECT_EQ(Csv("a,b,c\n1,,2\n3,,4\n"), "a 1 3; c 2 4 ! no values in \"b\"");
}

TEST(Columns, OneColumnIsOneSeries) {
  EXPECT_EQ(Csv("1\n2\n3\n"), "f:0 1 2 3");
  EXPECT_EQ(Csv("Heart rate\n1\n2\n"), "f:0 1 2");
  EXPECT_EQ(Csv("Date,Time,kW\n2024-01-01,23:30,1\n2024-01-02,00:30,2\n"), "f:0 1 2");
  EXPECT_THAT(Csv("v\n1\n\"\"\n3\n"), Refused(", line 3, column 1", "--missing"));
  EXPECT_THAT(Csv("NaN\n2\n3\n"), Refused(", line 1, column 1", "--missing"));
  EXPECT_THAT(Csv("1\n\n3\n"), StartsWith("f:0 1 3 ! passed over 1 empty row"));
  EXPECT_THAT(Csv("1\n2\noops\n4\n5\n6\n"), Refused(", line 3, column 1", "\"oops\""));
}

TEST(Columns, SaysWhichTextItLeavesOut) {
  EXPECT_THAT(Csv("date,a,b,sky\n2024-01-01,1,2,sun\n2024-01-02,3,4,rain\n2024-01-03,5,6,sun\n"),
              StartsWith("a 1 3 5; b 2 4 6 ! not used: \"sky\""));
  EXPECT_EQ(Csv("t,a,b,state\n0,1,2,ok\n1,3,4,ok\n"), "a {state='ok'} 1 3; b {state='ok'} 2 4");
  EXPECT_EQ(Csv("k,t,v,state\na,0,1,ok\nb,0,2,ok\n"), "a {state='ok'} 1; b {state='ok'} 2");
  EXPECT_EQ(Csv("pump,t,a,b\np1,0,1,2\np1,1,3,4\n"), "p1 <a> <b> 1 3 | 2 4");
  EXPECT_THAT(Csv("date,wd,a,b\n2024-01-01,Mon,1,2\n2024-01-02,Tue,3,4\n"),
              StartsWith("a 1 3; b 2 4 !"));
  EXPECT_THAT(ReadRecordings("f.csv", "t,a,b,state\n0,1,2,ok\n", {.append = true}),
              StartsWith("a 1 from 0 @0; b 2 from 0 @0 ! not used"));
}

TEST(Channels, HaveTheNamesOfTheirColumnsOrOfTheFlag) {
  const auto read = [](const std::string& names, std::vector<std::string> given = {}) {
    return Csv(names + "\n1.5,2\n3,4\n",
               {.channel_names = std::move(given), .layout = Layout::kChannels, .header = true});
  };
  EXPECT_EQ(read("x,y", {"u", "v"}), "f:0 <u> <v> 1.5 3 | 2 4");
  EXPECT_EQ(read("x,channel:time"), "f:0 <x> <time> 1.5 3 | 2 4");
  EXPECT_THAT(read("x,y", {"u"}), HasSubstr("1 name for 2 channels"));
  EXPECT_EQ(read("x,y", {"none"}), "f:0 1.5 3 | 2 4");
  for (const char* names : {"0,1", "channel0,channel1", "x,x"})
    EXPECT_EQ(read(names), "f:0 1.5 3 | 2 4");
}

TEST(Channels, MayBeNamedByAColumn) {
  const std::string table = "id,time,kind,value\na,0,u,1\na,0,v,5\na,1,v,6\na,1,u,2\n";
  EXPECT_THAT(Csv(table),
              AllOf(HasSubstr("--channel-column kind"), HasSubstr("--id-column id,kind")));
  EXPECT_EQ(Csv(table, {.channel_column = "kind"}), "a <u> <v> 1 2 | 5 6");
  EXPECT_EQ(Csv(table, {.id_columns = {"id", "kind"}}),
            "a/u {id='a'} {kind='u'} 1 2; a/v {id='a'} {kind='v'} 5 6");
  EXPECT_THAT(Csv(table + "b,0,u,1\n", {.channel_column = "kind"}),
              Refused("", "\"b\" lacks the channel \"v\"; give --id-column id,kind"));
  EXPECT_EQ(Csv("id,t,kind,value,flag\na,0,u,1,\na,0,v,5,\n", {.channel_column = "kind"}),
            "a <u> <v> 1 | 5 ! no values in \"flag\"");
  // Channels that take turns repeat no time, and must not be merged either.
  const std::string turns = "id,time,value,kind\na,0,1,u\na,1,5,v\na,2,2,u\n";
  EXPECT_THAT(Csv(turns), Refused(", line 3", "--channel-column kind"));
  EXPECT_THAT(ReadRecordings("f.csv", turns, {.channel_column = "kind"}),
              StartsWith("a <u> <v> 1 _ 2 | _ 5 _ from 0 @0 @1 @2"));
  EXPECT_EQ(Csv("id,kind,value\na,u,1\na,u,2\na,v,5\na,v,6\n", {.channel_column = "kind"}),
            "a <u> <v> 1 2 | 5 6");
}

TEST(Influx, ExportsNeedNoFlags) {
  const std::string top =
      "#group,false,false,true,false,false,true,true,true\n"
      "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,double,string,string,string\n"
      "#default,_result,,,,,,,\n,result,table,_start,_time,_value,_field,_measurement,unit\n";
  const auto rows = [](const std::string& field, int first) {
    return fmt::format(
        ",,0,2020-01-01T00:00:00Z,2024-01-01T00:00:00Z,{0},{2},air,7\n"
        ",,0,2020-01-01T00:00:00Z,2024-01-01T00:00:10Z,{1},{2},air,7\n\n",
        first, first + 1, field);
  };
  EXPECT_EQ(Csv(top + rows("co", 1) + top + rows("rh", 5)),
            "air/7 {_measurement='air'} {unit=7} <co> <rh> 1 2 | 5 6");
}

TEST(Headers, OfSeveralRowsAreJoined) {
  const std::string rows = "2024-01-01,1,2,3,4\n2024-01-02,5,6,7,8\n";
  for (const char* top :
       {"Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n", ",Close,,Open,\ndate,A,B,A,B\n",
        "date,Close,Close,Open,Open\n,A,B,A,B\n"}) {
    EXPECT_EQ(Csv(top + rows), "Close/A 1 5; Close/B 2 6; Open/A 3 7; Open/B 4 8") << top;
  }
}

TEST(Headers, MayBeYearsBelowATitle) {
  const std::string table = "Source,WDI\n\nName,Code,Unit,1960,1961\nx,X,m,1,5\ny,Y,m,3,4\n";
  for (const std::optional<bool> header : {std::optional<bool>(), std::optional(true)}) {
    EXPECT_THAT(Csv(table, {.header = header}), StartsWith("x {Code='X'} {Unit='m'} 1 5; y"));
  }
}

TEST(Headers, OfYearsWithGapsAreNotTakenForASeries) {
  const std::string table = "country,2000,2010,2020\nChad,1,5,4\nPeru,3,4,1\n";
  EXPECT_THAT(Csv(table), Refused(", line 1", "--header yes"));
  EXPECT_EQ(Csv(table, {.header = true}), "Chad 1 5 4; Peru 3 4 1");
  EXPECT_EQ(Csv("a,2000,2010,2020\nb,1990,1970,1980\n"), "a 2000 2010 2020; b 1990 1970 1980");
}

TEST(Headers, MayComeAgainAndLoseNoRow) {
  EXPECT_EQ(
      Csv("k,date,v\na,2024-01-01,1\na,2024-01-02,2\nk,date,v\nb,2024-01-01,3\nb,2024-01-02,4\n"),
      "a 1 2; b 3 4");
}

TEST(Long, NamesTheColumnsThatTellItsRowsApart) {
  std::string table = "date,store,item,sales\n";
  for (const char* key : {"1,1", "1,2", "2,1"}) {
    for (const int day : {1, 2}) table += fmt::format("2024-01-0{},{},{}\n", day, key, day + 4);
  }
  EXPECT_THAT(Csv(table), AllOf(HasSubstr("--id-column store,item"),
                                testing::Not(HasSubstr("--repeated-times"))));
  EXPECT_THAT(Csv(table, {.id_columns = {"store", "item"}}),
              StartsWith("1/1 {item=1} {store=1} 5 6; 1/2"));
  EXPECT_THAT(Csv("a,b,t,v\nx/y,z,0,1\nx,y/z,1,2\n", {.id_columns = {"a", "b"}}),
              HasSubstr("the same id"));
  EXPECT_THAT(Csv("user,t,x\n33,0,1\n33,1,2\n17,2,3\n17,3,4\n"), Refused("", "--id-column user"));
  EXPECT_THAT(Csv("case_id,reading_id,v\n1,0,5\n1,1,6\n2,0,5\n"),
              Refused("", "--time-column reading_id"));
  EXPECT_THAT(Csv("uuid,t,v\nq,0,1\nr,1,2\ns,2,3\n"), Refused("", "--id-column none"));
}

TEST(Long, GathersRowsInAnyOrder) {
  EXPECT_THAT(Csv("k,when,v\nb,2024-01-02,4\na,2024-01-02,2\na,2024-01-01,1\nb,2024-01-01,3\n"),
              StartsWith("b 3 4; a 1 2 ! put 2 series in time order"));
  EXPECT_EQ(Csv("id,time,x,y,label,tag:site\n7,0,1,2,up,n\n7,1,3,4,up,n\n"),
            "7 [up] {site='n'} <x> <y> 1 3 | 2 4");
  EXPECT_THAT(Csv("k,step,v\na,1,6\na,0,5\n"), StartsWith("a 5 6 ! put"));
  EXPECT_EQ(Csv("k,date,class\na,2024-01-01,5\n"), "a 5");
  EXPECT_EQ(Csv("unique_id,ds,y\na,1,5\na,2,6\n"), "a 5 6");
  EXPECT_EQ(Csv("k,v\na,1\nb,2\na,3\nb,4\n"), "a 1 3; b 2 4");
  EXPECT_THAT(Csv("k,t,v\na,0,1\na,1,2\nA,2,3\n"), HasSubstr("\"A\" has only the point on line 4"));
}

TEST(Long, RefusesWhatCannotBelongToOneSeries) {
  EXPECT_THAT(Csv("id,t,v,label\na,0,1,x\na,1,2,y\n"),
              Refused(", line 3, column 4", "--label-column none"));
  EXPECT_THAT(Csv("id,t,v,tag:s\na,0,1,x\na,1,2,y\n"),
              Refused(", line 3, column 4", "a tag has one value"));
  EXPECT_THAT(Csv("id,t,v\na,0,1\n,1,2\n"), Refused(", line 3, column 1", "expected the id"));
  EXPECT_THAT(Csv("id,t,v\na,0,1\nTotal,,1\n"), Refused(", line 3, column 2", "expected a time"));
}

TEST(TwoReadings, AreRefusedWithTheFlagThatSettlesThem) {
  EXPECT_THAT(Csv("1,0.5,0.25\n2,0.1,0.2\n"), Refused(", line 1, column 1", "--label-column 1"));
  EXPECT_THAT(Csv("1,.5,.5,.5,.5,.5,.5,.5\n"), Refused(", line 1, column 1", "--label-column 1"));
  EXPECT_THAT(Csv(".5,.5,.5,.5,.5,.5,.5,1\n"), Refused(", line 1, column 8", "--label-column 8"));
  EXPECT_THAT(Csv("kW\n1,5\n2,25\n"), Refused(", line 2", "--decimal comma"));
  EXPECT_EQ(Csv("kW\n1,5\n2,25\n", {.decimal = DecimalMark::kComma}), "f:0 1.5 2.25");
  EXPECT_THAT(Csv("a,1,2,3,4,5,6,7,8\nb,1,1,1,1,1,1,1,1\n"), Refused(", line 1", "--header"));
  EXPECT_THAT(Csv("label,x,y\na,1,2\na,3,4\n"), Refused("", "--layout"));
  EXPECT_THAT(Csv("a,b,t,v\nx,p,0,1\nx,q,0,2\ny,q,0,2\n"), Refused("", "--id-column a,b"));
  EXPECT_THAT(Csv("Zeit,u,v\nMai I,1,2\nMai II,3,4\n"), Refused("", "--layout columns"));
  EXPECT_THAT(Csv("t,v\n0,\"1,234\"\n"), Refused(", line 2, column 2", "--decimal"));
  EXPECT_THAT(Csv("t;v\n0;1.234\n"), Refused(", line 2, column 2", "--decimal"));
  EXPECT_THAT(Csv("T,P\n20.5,1\n11,2\n20.6,3\n"), Refused("", "--time-column none"));
  EXPECT_THAT(Csv("date,h0,h1,h2,h3,h4,h5,h6,h7\n2024-01-01,1,1,1,1,1,1,1,1\n"),
              Refused("", "--layout rows"));
  std::string tall;
  std::string timed;
  for (int i = 0; i < 20; ++i) {
    tall += std::to_string(i % 3) + ".5,0.5\n";
    timed += std::to_string(i) + ".5,0.5\n";
  }
  EXPECT_THAT(Csv(tall), Refused("", "--layout columns"));
  EXPECT_THAT(Csv(timed), Refused("", "--time-column 1"));
  EXPECT_EQ(Csv("1,2,3\n"), "f:0 1 2 3");
}

TEST(Spellings, GiveTheSameSeriesAsTheCleanFile) {
  using std::string_literals::operator""s;
  std::string utf16 = "\xff\xfe";
  for (const char c : "k\tdate\tv\r\na\t2024-01-30\t1.5\r\na\t2024-01-31\t-2000\r\n"s)
    utf16 += {c, 0};
  for (
      const std::string& text : {
          "k,date,v\na,2024-01-30,1.5\na,2024-01-31,-2000\n"s,
          "\ufeffk,DATE,V\r\na,2024-01-30,1.5\r\na,2024-01-31,-2000"s,
          "k,date,v\ra,2024-01-30,1.5\ra,2024-01-31,-2000\r"s,
          "k;date;v\na;30.01.2024;1,5\na;31.01.2024;-2.000\n"s,
          "k|date|v|\na|1/30/24|+1.5|\na|1/31/24|\u22122e3|\n"s,
          "\"k\",\"date\",\"v\"\n\"a\",\"Jan 30, 2024\",\"1.5\"\n\"a\",\"Jan 31, 2024\",\"-2,000\"\n"s,
          "k, date, v\n\n a , 30 Jan 2024, 1.5\n  \n,,\na, 31-JAN-24, -2 000\n,,\n\n"s,
          "v,date,k\n1.5,2024-01-30T01:00:00+01:00,a\n-2000,2024/01/31 12:00 AM,a\n"s,
          utf16,
      }) {
    EXPECT_EQ(ReadRecordings("f.csv", text),
              "a 1.5 -2000 from 0 @2024-01-30T00:00:00Z @2024-01-31T00:00:00Z")
        << text;
  }
}

TEST(Titles, ArePassedOverAndNamed) {
  for (const char* top :
       {"Prices, by day\n\nk,date,v\n", "sep=,\nk,date,v\n", "Report,,\nk,date,v\n",
        "Exported:,2024-02-01\nRows,2\n\nk,date,v\n", ",Quote,\nk,date,v\n",
        "k,date,v\n,day,m/s^2\n", "# made by a script\nk,date,v\n"}) {
    EXPECT_THAT(Csv(std::string(top) + "a,2024-01-30,1\na,2024-01-31,2\na,2024-02-01,3\n"),
                AllOf(StartsWith("a 1 2 3 ! line "), HasSubstr("is not data")))
        << top;
  }
  EXPECT_EQ(Csv("9\n9\n1\n2\n", {.skip_lines = 2}), "f:0 1 2");
}

TEST(BadCells, AreNamedByLineAndColumn) {
  for (const char* cell :
       {"about 3", "#DIV/0!", "3 kg", "(3)", "3-", "inf", "1e101", "0x10", "1.2.3"}) {
    EXPECT_THAT(Csv("k,t,v\na,0," + std::string(cell) + "\na,1,2\na,2,2\n"),
                Refused(", line 2, column 3", cell));
  }
  EXPECT_THAT(Csv("t,a,b\n0,1,3 kg\n1,2,4 kg\n"), Refused(", line 2, column 3", "3 kg"));
  EXPECT_THAT(Csv("t,v\n0,1\n1,2,5\n"), Refused(", line 3, column 3", "2 cells at most"));
  EXPECT_THAT(Csv("id,t0,t1\n\"a\nb\",1,2\nc,1,x\n"), Refused(", line 4, column 3", "\"x\""));
  EXPECT_THAT(Csv("id,t0,t1\na,1,2\n\"b,1,2\nc,1,2\n"), Refused(", line 3", "closing quote"));
  EXPECT_THAT(Csv("t,v\n0,1\n1,\x1b[2J\n2,1\n"), testing::Not(HasSubstr("\x1b")));
}

TEST(BadFiles, SayWhatTheyAre) {
  EXPECT_THAT(Csv(""), Refused("", "is empty"));
  EXPECT_THAT(Csv("\n \n"), Refused("", "holds no values"));
  EXPECT_THAT(Csv("k,date,v\n"), Refused("", "expected rows with numbers"));
  EXPECT_THAT(Csv("\x1f\x8b\x08"), Refused("", "damaged"));
  using std::string_literals::operator""s;
  EXPECT_THAT(Csv("RIFF*\0\0\0WAVEfmt "s, {.encoding = "latin1"}), Refused("", "WAV"));
  EXPECT_THAT(Csv("MATLAB 5.0 MAT-file"), Refused("", "MATLAB"));
  EXPECT_THAT(Read("v4.mat", "\0\0\0\0\1"s), HasSubstr("MATLAB"));
  EXPECT_THAT(Csv("0" + std::string(167, ' ') + "31.01.24" + std::string(80, ' ')),
              Refused("", "EDF"));
  EXPECT_THAT(Csv("\x80\x04\x95"), Refused("", "pickle"));
  EXPECT_THAT(Csv("id,t0,t1\ncaf\xe9,1,2\n"), Refused(", line 2", "--encoding"));
  EXPECT_EQ(Csv("id,t0,t1\ncaf\xe9,1,2\n", {.encoding = "windows-1252"}), "café 1 2");
}

}  // namespace
}  // namespace warpkin::formats
