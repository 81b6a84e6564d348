#include "server/db/filter_text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace warpkin::server::db {
namespace {

using core::Filter;
using ::testing::HasSubstr;

std::string Spell(const Filter& filter);

// The open end of a range is spelled as nothing.
std::string Text(const core::TagValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* integer = std::get_if<int64_t>(&value)) return absl::StrCat(*integer);
  const double real = std::get<double>(value);
  return std::isinf(real) ? "" : absl::StrFormat("%.17g", real);
}

struct Speller {
  static std::string Parts(std::string text, const std::vector<Filter>& parts) {
    for (const Filter& part : parts) text += " " + Spell(part);
    return "(" + text + ")";
  }
  std::string operator()(const Filter::All& all) const { return Parts("all", all.parts); }
  std::string operator()(const Filter::Any& any) const { return Parts("any", any.parts); }
  std::string operator()(const Filter::None& none) const { return Parts("none", none.parts); }
  std::string operator()(const Filter::LabelIn& in) const {
    std::string text = "LABEL";
    for (const std::string& label : in.labels) text += ":" + label;
    return text;
  }
  std::string operator()(const Filter::TagIn& in) const {
    std::string text = in.key;
    for (const core::TagValue& value : in.values) {
      text += (std::holds_alternative<std::string>(value) ? ":" : "#") + Text(value);
    }
    return text;
  }
  std::string operator()(const Filter::TagRange& range) const {
    return absl::StrCat(range.key, range.min_exclusive ? "(" : "[", Text(range.min), ",",
                        Text(range.max), range.max_exclusive ? ")" : "]");
  }
};

std::string Spell(const Filter& filter) { return std::visit(Speller(), filter.condition); }

std::string Where(std::string_view text) {
  const absl::StatusOr<Filter> filter = ParseFilter(text);
  return filter.ok() ? Spell(*filter) : std::string(filter.status().message());
}

TEST(FilterText, ReadsEachTest) {
  EXPECT_EQ(Where("label=a"), "LABEL:a");
  EXPECT_EQ(Where("LABEL IN (1, 'b c', '')"), "LABEL::1:b c");
  EXPECT_EQ(Where("site == north-2.b"), "site:north-2.b");
  EXPECT_EQ(Where("site != x"), "(none site:x)");
  EXPECT_EQ(Where("site not in (x,y)"), "(none site:x:y)");
  EXPECT_EQ(Where("age<3"), "age[,3)");
  EXPECT_EQ(Where("age <= -3"), "age[,-3]");
  EXPECT_EQ(Where("age>1e3"), "age(1000,]");
  EXPECT_EQ(Where("age >= 0"), "age[0,]");
  EXPECT_EQ(Where("age between 1 and 2 and a=b"), "(all age[1,2] a:b)");
}

TEST(FilterText, AndBindsTighterThanOrAndNotTightest) {
  EXPECT_EQ(Where("a=x or not b=x and c=x"), "(any a:x (all (none b:x) c:x))");
  EXPECT_EQ(Where("not (a=x or b=x) and c=x"), "(all (none (any a:x b:x)) c:x)");
}

TEST(FilterText, QuotesMakeText) {
  EXPECT_EQ(Where("n = 7"), "n#7:7");
  EXPECT_EQ(Where("n = '7'"), "n:7");
  EXPECT_EQ(Where("n = inf"), "n:inf");
  EXPECT_EQ(Where(R"("label" = 'it''s "or" (not)')"), R"(label:it's "or" (not))");
  EXPECT_EQ(Where("'not' = x"), "not:x");
}

TEST(FilterText, NeverRoundsAWholeNumber) {
  EXPECT_EQ(Where("n = 9007199254740993"), "n#9007199254740993:9007199254740993");
  EXPECT_EQ(Where("n = +09007199254740993.0"), "n#9007199254740993:+09007199254740993.0");
  EXPECT_EQ(Where("n > -9223372036854775807"), "n(-9223372036854775807,]");
  EXPECT_EQ(Where("n = 18446744073709551615"), "n:18446744073709551615");
  EXPECT_EQ(Where("n < 100000000000000000000"), "n[,1e+20)");
  EXPECT_THAT(Where("n < 18446744073709551615"), HasSubstr("fits 64 bits"));
}

TEST(FilterText, NamesThePlaceOfAnError) {
  EXPECT_THAT(Where(""), HasSubstr("character 1: expected 'label' or a tag's name, found the end"));
  EXPECT_THAT(Where("age > old"), HasSubstr("character 7: expected a number, found 'old'"));
  EXPECT_THAT(Where("site = St Ives"), HasSubstr("character 11: expected 'and', 'or' or the end"));
  EXPECT_THAT(Where("a=1 && b=2"), HasSubstr("found '&&'"));
  EXPECT_THAT(Where("a => 1"), HasSubstr("found '=>'"));
  EXPECT_THAT(Where("a = 'x"), HasSubstr("character 5: this quote is never closed"));
  EXPECT_THAT(Where("(a = x"), HasSubstr("or ')', found the end"));
  EXPECT_THAT(Where("a in ()"), HasSubstr("expected a value"));
  EXPECT_THAT(Where("label > 3"), HasSubstr("labels are text"));
  EXPECT_THAT(Where(std::string(50'000, '(')), HasSubstr("nested more than 32 deep"));
}

TEST(FilterText, StopsEarlyInAHugeText) {
  EXPECT_THAT(Where(std::string(16 << 20, ',')), HasSubstr("the filter is too large"));
}

TEST(FilterText, EscapesAndShortensWhatItFound) {
  EXPECT_THAT(Where("a > \x1b[2J"), HasSubstr(R"(found '\x1b[2J')"));
  EXPECT_LT(Where("a > " + std::string(10'000, 'x')).size(), 200);
}

}  // namespace
}  // namespace warpkin::server::db
