#include <cstdint>
#include <string>
#include <variant>

#include "client/cli/where.h"
#include "fmt/core.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace warpkin::cli {
namespace {

using ::testing::HasSubstr;

std::string Spell(const Filter& filter);

template <class Variant>
std::string Text(const Variant& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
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
    for (const TagValue& value : in.values) {
      text += (std::holds_alternative<std::string>(value) ? ":" : "#") + Text(value);
    }
    return text;
  }
  std::string operator()(const Filter::TagRange& range) const {
    const auto end = [](const auto& bound) { return bound ? Text(*bound) : ""; };
    return fmt::format("{}{}{},{}{}", range.key, range.min_exclusive ? '(' : '[', end(range.min),
                       end(range.max), range.max_exclusive ? ')' : ']');
  }
};

std::string Spell(const Filter& filter) { return std::visit(Speller(), filter.condition); }

std::string Where(std::string_view text) {
  const absl::StatusOr<Filter> filter = ParseWhere(text);
  return filter.ok() ? Spell(*filter) : std::string(filter.status().message());
}

TEST(Where, ReadsEachTest) {
  EXPECT_EQ(Where("label=a"), "LABEL:a");
  EXPECT_EQ(Where("LABEL IN (1, 'b c', '')"), "LABEL:1:b c:");
  EXPECT_EQ(Where("site == north-2.b"), "site:north-2.b");
  EXPECT_EQ(Where("site != x"), "(none site:x)");
  EXPECT_EQ(Where("site not in (x,y)"), "(none site:x:y)");
  EXPECT_EQ(Where("age<3"), "age[,3)");
  EXPECT_EQ(Where("age <= -3"), "age[,-3]");
  EXPECT_EQ(Where("age>1e3"), "age(1000,]");
  EXPECT_EQ(Where("age >= 0"), "age[0,]");
  EXPECT_EQ(Where("age between 1 and 2 and a=b"), "(all age[1,2] a:b)");
}

TEST(Where, AndBindsTighterThanOrAndNotTightest) {
  EXPECT_EQ(Where("a=x or not b=x and c=x"), "(any a:x (all (none b:x) c:x))");
  EXPECT_EQ(Where("not (a=x or b=x) and c=x"), "(all (none (any a:x b:x)) c:x)");
}

TEST(Where, QuotesMakeText) {
  EXPECT_EQ(Where("n = 7"), "n:7#7");
  EXPECT_EQ(Where("n = '7'"), "n:7");
  EXPECT_EQ(Where("n = inf"), "n:inf");
  EXPECT_EQ(Where(R"("label" = 'it''s "or" (not)')"), R"(label:it's "or" (not))");
  EXPECT_EQ(Where("'not' = x"), "not:x");
}

TEST(Where, NeverRoundsAWholeNumber) {
  EXPECT_EQ(Where("n = 9007199254740993"), "n:9007199254740993#9007199254740993");
  EXPECT_EQ(Where("n = +09007199254740993.0"), "n:+09007199254740993.0#9007199254740993");
  EXPECT_EQ(Where("n > -9223372036854775807"), "n(-9223372036854775807,]");
  EXPECT_EQ(Where("n = 18446744073709551615"), "n:18446744073709551615");
  EXPECT_EQ(Where("n < 100000000000000000000"), "n[,1e+20)");
  EXPECT_THAT(Where("n < 18446744073709551615"), HasSubstr("fits 64 bits"));
}

TEST(Where, NamesThePlaceOfAnError) {
  EXPECT_THAT(Where(""), HasSubstr("character 1: expected 'label' or a tag's name, found the end"));
  EXPECT_THAT(Where("age > old"), HasSubstr("character 7: expected a number, found 'old'"));
  EXPECT_THAT(Where("site = St Ives"), HasSubstr("character 11: expected 'and', 'or' or the end"));
  EXPECT_THAT(Where("a=1 && b=2"), HasSubstr("found '&&'"));
  EXPECT_THAT(Where("a => 1"), HasSubstr("found '=>'"));
  EXPECT_THAT(Where("a = 'x"), HasSubstr("character 5: this quote is never closed"));
  EXPECT_THAT(Where("(a = x"), HasSubstr("or ')', found the end"));
  EXPECT_THAT(Where("a in ()"), HasSubstr("expected a value"));
  EXPECT_THAT(Where("label > 3"), HasSubstr("labels are text"));
  EXPECT_THAT(Where(std::string(100'000, '(')), HasSubstr("nested more than 32 deep"));
}

}  // namespace
}  // namespace warpkin::cli
