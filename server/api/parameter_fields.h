#pragma once

#include <vector>

#include "warpkin/v1/common.pb.h"

namespace warpkin::server {

// The fields of v1::Comparison that hold parameters. Each has its parameter's name.
inline const std::vector<const google::protobuf::FieldDescriptor*>& ParameterFields() {
  static const auto fields = [] {
    std::vector<const google::protobuf::FieldDescriptor*> found;
    const google::protobuf::Descriptor& comparison = *v1::Comparison::descriptor();
    for (int i = 0; i < comparison.field_count(); ++i) {
      const auto* field = comparison.field(i);
      if (field->type() == google::protobuf::FieldDescriptor::TYPE_DOUBLE) found.push_back(field);
    }
    return found;
  }();
  return fields;
}

}  // namespace warpkin::server
