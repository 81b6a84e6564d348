#include "server/http/openapi.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/api/methods.h"
#include "server/http/reply.h"

namespace warpkin::server::http {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;
using nlohmann::json;

// All that does not come from the protos.
constexpr const char* kFrame = R"({
  "openapi": "3.0.3",
  "info": {"title": "Warpkin", "description": "Exact similarity search over time series."},
  "security": [{"key": []}, {}],
  "components": {
    "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    "parameters": {"timeout": {
      "name": "Warpkin-Timeout", "in": "header", "schema": {"type": "number"},
      "description": "The seconds after which the server gives up."}},
    "responses": {"error": {
      "description": "A refusal. After a stream's first line, this object is its last line.",
      "content": {"application/json": {"schema": {"type": "object", "properties": {
        "error": {"type": "object", "properties": {
          "code": {"type": "integer"},
          "status": {"type": "string"},
          "message": {"type": "string"}}}}}}}}}}
})";

template <class Descriptor>
std::string CommentOn(const Descriptor& descriptor) {
  pb::SourceLocation location;
  if (!descriptor.GetSourceLocation(&location)) return "";
  const std::string& comment = location.leading_comments;
  std::string text = absl::StrReplaceAll(comment.substr(0, comment.find("buf:lint")), {{"\n", ""}});
  absl::StripAsciiWhitespace(&text);
  return text;
}

// Such as Search or Filter.Range.
template <class Type>
std::string NameOf(const Type& type) {
  return std::string(type.full_name().substr(type.file()->package().size() + 1));
}

json Reference(const std::string& place) { return {{"$ref", "#/components/" + place}}; }

json EnumSchema(const pb::EnumDescriptor& type) {
  json schema = {{"type", "string"}};
  std::string description = CommentOn(type);
  for (int i = 0; i < type.value_count(); ++i) {
    const std::string name(type.value(i)->name());
    const std::string comment = CommentOn(*type.value(i));
    schema["enum"].push_back(name);
    if (!comment.empty()) absl::StrAppend(&description, "\n- `", name, "`: ", comment);
  }
  schema["description"] = description;
  return schema;
}

// Collects the schemas of the types that it is asked about, and of those inside them.
class Schemas {
 public:
  const json& all() const { return all_; }

  json Of(const pb::Descriptor& type) {
    const std::string name = NameOf(type);
    if (!all_.contains(name)) {
      all_[name] = {{"type", "object"}, {"description", CommentOn(type)}};
      for (int i = 0; i < type.field_count(); ++i) {
        json schema = OfField(*type.field(i));
        schema["description"] = CommentOn(*type.field(i));
        all_[name]["properties"][std::string(type.field(i)->name())] = schema;
      }
    }
    return Reference("schemas/" + name);
  }

  json ContentOf(const pb::Descriptor& type, bool stream) {
    json content;
    content[std::string(stream ? kJsonLines : kJson)]["schema"] = Of(type);
    return content;
  }

 private:
  json OfField(const Field& field) {
    if (field.is_map()) {
      const json value = OfValue(*field.message_type()->map_value());
      return {{"type", "object"}, {"additionalProperties", value}};
    }
    const json value = OfValue(field);
    if (field.is_repeated()) return {{"type", "array"}, {"items", value}};
    // Nothing may stand beside a reference, not even a description.
    return value.contains("$ref") ? json{{"allOf", json::array({value})}} : value;
  }

  json OfValue(const Field& field) {
    if (field.message_type() != nullptr) return Of(*field.message_type());
    if (const pb::EnumDescriptor* type = field.enum_type()) {
      all_[NameOf(*type)] = EnumSchema(*type);
      return Reference("schemas/" + NameOf(*type));
    }
    if (field.type() == Field::TYPE_BOOL) return {{"type", "boolean"}};
    if (field.type() == Field::TYPE_STRING) return {{"type", "string"}};
    if (field.type() == Field::TYPE_BYTES) return {{"type", "string"}, {"format", "byte"}};
    const std::string format(field.cpp_type_name());
    const char* whole = format.ends_with("64") ? "string" : "integer";
    return {{"type", format.ends_with("32") || format.ends_with("64") ? whole : "number"},
            {"format", format}};
  }

  json all_ = json::object();
};

json OperationOf(const pb::MethodDescriptor& method, Schemas& schemas) {
  json operation = {{"operationId", std::string(method.name())},
                    {"description", CommentOn(method)}};
  operation["parameters"].push_back(Reference("parameters/timeout"));
  json& requests = operation["requestBody"]["content"];
  requests = schemas.ContentOf(*method.input_type(), /*stream=*/false);
  requests.update(schemas.ContentOf(*method.input_type(), method.client_streaming()));
  json& responses = operation["responses"];
  responses["200"]["description"] = method.server_streaming() ? "A reply a line." : "The reply.";
  responses["200"]["content"] = schemas.ContentOf(*method.output_type(), method.server_streaming());
  responses["default"] = Reference("responses/error");
  return operation;
}

std::string Describe() {
  pb::FileDescriptorSet files;
  if (!files.ParseFromString(std::string(ApiDescriptors()))) std::abort();
  pb::DescriptorPool pool;
  for (const pb::FileDescriptorProto& file : files.file()) pool.BuildFile(file);
  const pb::ServiceDescriptor& service = *pool.FindServiceByName(kServiceName);
  json document = json::parse(kFrame);
  Schemas schemas;
  for (int i = 0; i < service.method_count(); ++i) {
    const pb::MethodDescriptor& method = *service.method(i);
    document["paths"][absl::StrCat("/v1/", method.name())]["post"] = OperationOf(method, schemas);
  }
  document["info"]["version"] = WARPKIN_VERSION;
  document["components"]["schemas"] = schemas.all();
  return document.dump(1) + '\n';
}

}  // namespace

const std::string& OpenApi() {
  static const std::string text = Describe();
  return text;
}

}  // namespace warpkin::server::http
