#include "client/report/page.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_replace.h"
#include "client/base/json.h"
#include "client/base/text.h"
#include "fmt/core.h"

namespace warpkin::report {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body{font:15px/1.5 Helvetica,Arial,sans-serif;color:#222;background:#fff;max-width:1020px;
 margin:2em auto;padding:0 1em;overflow-wrap:break-word}
h2{margin-top:1.8em;border-bottom:1px solid #ddd}
p{max-width:48em}
table{border-collapse:collapse;margin:1em 0;display:block;overflow-x:auto}
th,td{padding:.25em .8em;border-bottom:1px solid #e4e4e4;text-align:left}
th{border-color:#999;vertical-align:bottom}
.number{text-align:right;font-variant-numeric:tabular-nums}
.figures{display:flex;flex-wrap:wrap;align-items:flex-end}
svg{max-width:100%;height:auto}
</style>
)";

bool HoldsNumbers(const DataTable& table, size_t column) {
  return std::ranges::any_of(table.rows,
                             [&](const auto& row) { return row[column].number.has_value(); });
}

// The headings and then each row.
std::vector<std::vector<std::string>> TextOf(const DataTable& table) {
  std::vector<std::vector<std::string>> lines(1);
  for (const DataTable::Column& column : table.columns) lines.back().push_back(column.heading);
  for (const std::vector<Cell>& row : table.rows) {
    lines.emplace_back();
    for (const Cell& cell : row) lines.back().push_back(cell.text);
  }
  return lines;
}

std::string ToHtml(const DataTable& table) {
  std::string html = "<table>\n";
  std::string_view tag = "th";
  for (const std::vector<std::string>& line : TextOf(table)) {
    html += "<tr>";
    for (size_t i = 0; i < line.size(); ++i) {
      html +=
          fmt::format("<{0}{1}>{2}</{0}>", tag, HoldsNumbers(table, i) ? R"( class="number")" : "",
                      EscapeMarkup(line[i]));
    }
    html += "</tr>\n";
    tag = "td";
  }
  return html + "</table>\n";
}

std::string EscapeMarkdown(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"|", "\\|"}, {"<", "\\<"}, {"[", "\\["}});
}

std::string ToMarkdown(const DataTable& table) {
  std::vector<std::vector<std::string>> lines = TextOf(table);
  std::vector<size_t> widths(table.columns.size(), 3);
  for (std::vector<std::string>& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      line[i] = EscapeMarkdown(line[i]);
      widths[i] = std::max(widths[i], DisplayWidth(line[i]));
    }
  }
  std::vector<std::string>& rule = *lines.emplace(lines.begin() + 1);
  for (size_t i = 0; i < widths.size(); ++i) {
    rule.push_back(std::string(widths[i] - 1, '-') + (HoldsNumbers(table, i) ? ':' : '-'));
  }
  std::string text;
  for (const std::vector<std::string>& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - DisplayWidth(line[i]), ' ');
      text += "| " + (HoldsNumbers(table, i) ? padding + line[i] : line[i] + padding) + " ";
    }
    text += "|\n";
  }
  return text + "\n";
}

std::string ToJson(const DataTable& table) {
  std::string lines;
  Json json;
  for (const std::vector<Cell>& row : table.rows) {
    json.Reset().Field("table", table.key);
    for (size_t i = 0; i < row.size(); ++i) {
      if (HoldsNumbers(table, i)) {
        json.Entry(table.columns[i].key, row[i].number);
      } else {
        json.Entry(table.columns[i].key, row[i].text);
      }
    }
    lines += json.Finish();
  }
  return lines;
}

}  // namespace

Cell Fixed(double number, int decimals) {
  if (std::isnan(number)) return {"–", number};
  return {fmt::format("{:.{}f}", number, decimals), number};
}

Cell Percent(double share, int decimals) {
  if (std::isnan(share)) return Fixed(share, decimals);
  return {fmt::format("{:.{}f}%", 100 * share, decimals), share};
}

Page::Page(std::string title) : title_(std::move(title)) {}

void Page::Section(std::string_view heading) {
  html_ += fmt::format("<h2>{}</h2>\n", EscapeMarkup(heading));
  heading_ = fmt::format("### {}\n\n", Printable(heading));
}

void Page::Paragraph(std::string_view text) {
  html_ += fmt::format("<p>{}</p>\n", EscapeMarkup(text));
}

void Page::Note(std::string_view text) {
  Paragraph(text);
  markdown_ += std::exchange(heading_, "") + EscapeMarkdown(text) + "\n\n";
  json_ += Json().Field("table", "notes").Field("note", text).Finish();
}

void Page::Add(const DataTable& table) {
  html_ += ToHtml(table);
  markdown_ += std::exchange(heading_, "") + ToMarkdown(table);
  json_ += ToJson(table);
}

void Page::Add(const std::vector<Figure>& figures) {
  html_ += R"(<div class="figures">)";
  for (const Figure& figure : figures) html_ += ToSvg(figure);
  html_ += "</div>\n";
}

std::string Page::Html() const {
  return fmt::format("{0}<title>{1}</title></head><body>\n<h1>{1}</h1>\n{2}</body></html>\n", kHead,
                     EscapeMarkup(title_), html_);
}

std::string Page::TakeTables(bool json) {
  std::string tables = std::move(json ? json_ : markdown_);
  json_.clear();
  markdown_.clear();
  return tables;
}

}  // namespace warpkin::report
