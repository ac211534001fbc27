#include "readers/mobile/flatbuffer.h"

#include "graph/derived_tensors.h"
#include "module_generated.h"
#include "readers/mapped_file.h"
#include "readers/mobile/bytecode.h"
#include "readers/nnapi/nnapi.h"
#include "readers/torchscript/code.h"

namespace torchport::mobile {
namespace {

void check(bool holds, std::string_view fault) { require(holds, "the flatbuffer is corrupted: {}", fault); }

// The verifier lets any table, vector or string be absent.
template <class Table>
const Table& present(const Table* table) {
  check(table != nullptr, "a table is missing");
  return *table;
}

std::string_view text(const flatbuffers::String* string) {
  return string != nullptr ? std::string_view(string->c_str(), string->size()) : "";
}

template <class Item>
const Item& item(const std::vector<Item>& table, size_t index) {
  check(index < table.size(), "an index is out of range");
  return table[index];
}

class FlatbufferReader {
 public:
  FlatbufferReader(const Buffer& file, Model& model) : file_(file), model_(model), items_left_(file.bytes.size()) {}

  void read(const flat::Module& module) {
    model_.version = fmt::format("bytecode version {}", module.bytecode_version());
    if (module.operator_version() != 0) model_.operator_version = module.operator_version();
    for (const flat::File* extra : all(module.extra_files()))
      model_.extras.push_back({std::string(text(extra->name())), storage_in(file_, as_bytes(text(extra->content())))});
    for (const flat::Storage* storage : all(module.storages()))
      storages_.push_back(storage_in(file_, {present(storage->bytes()).data(), storage->bytes()->size()}));
    classes_ = all(module.classes());
    for (const flat::Value* value : all(module.values())) values_.push_back(datum(*value));
    model_.root = item(values_, module.root_ref());

    std::vector<torchscript::CodeFile> sources;
    for (const flat::File* source : all(module.source_files())) {
      const std::string qualifier(text(source->name()));
      spend(text(source->content()).size());
      sources.push_back({qualifier + ".py", qualifier, {as_bytes(text(source->content())), file_.owner}});
    }
    if (sources.empty()) return add_bytecode(functions_, model_);
    torchscript::add_code(std::move(sources), resolved(module.source_constant_refs()), model_);
    nnapi::translate_modules(model_);
  }

 private:
  /// Tables can share a vector, so a small file could otherwise ask for a huge amount of copying.
  void spend(size_t items) {
    check(items <= items_left_, "it expands to more items than it has bytes");
    items_left_ -= items;
  }

  template <class Stored>
  auto all(const flatbuffers::Vector<Stored>* vector) -> std::vector<decltype(vector->Get(0))> {
    if (vector == nullptr) return {};
    spend(vector->size());
    return {vector->begin(), vector->end()};
  }

  std::vector<Datum> resolved(const flatbuffers::Vector<uint32_t>* refs) {
    std::vector<Datum> values;
    for (const uint32_t ref : all(refs)) values.push_back(item(values_, ref));
    return values;
  }

  template <class Number, class Stored>
  Datum list_of(const flatbuffers::Vector<Stored>* items) {
    Sequence list;
    for (const Stored number : all(items)) list.items.emplace_back(static_cast<Number>(number));
    return model_.heap.make(std::move(list));
  }

  Datum mapping(const std::vector<Datum>& keys, const std::vector<Datum>& values) {
    check(keys.size() == values.size(), "keys and values differ in number");
    Mapping pairs;
    for (size_t i = 0; i < keys.size(); ++i) pairs.items.emplace_back(keys[i], values[i]);
    return model_.heap.make(std::move(pairs));
  }

  Datum datum(const flat::Value& value) {
    using enum flat::Content;
    if (value.content_type() == NONE) return None();
    check(value.content() != nullptr, "a value is missing");
    Heap& heap = model_.heap;
    switch (value.content_type()) {
      case Int: return value.content_as_Int()->value();
      case Bool: return value.content_as_Bool()->value();
      case Double: return value.content_as_Double()->value();
      case Complex: return torchport::Complex{value.content_as_Complex()->real(), value.content_as_Complex()->imag()};
      case String: return text(value.content_as_String()->text());
      case Device: return text(value.content_as_Device()->text());
      case Tensor: return heap.make(tensor(*value.content_as_Tensor()));
      case List: return heap.make(Sequence{resolved(value.content_as_List()->item_refs())});
      case Tuple: return heap.make(Sequence{resolved(value.content_as_Tuple()->item_refs()), true});
      case IntList: return list_of<int64_t>(value.content_as_IntList()->items());
      case DoubleList: return list_of<double>(value.content_as_DoubleList()->items());
      case BoolList: return list_of<bool>(value.content_as_BoolList()->items());
      case Dict:
        return mapping(resolved(value.content_as_Dict()->key_refs()), resolved(value.content_as_Dict()->value_refs()));
      case Object: return heap.make(object(*value.content_as_Object()));
      case EnumMember: {
        const flat::EnumMember& member = *value.content_as_EnumMember();
        return heap.make(Instance{text(member.class_name()), {item(values_, member.value_ref())}});
      }
      case Function: functions_.push_back(function(*value.content_as_Function())); return None();
      default: refuse("the flatbuffer holds a value of the unknown kind {}", static_cast<int>(value.content_type()));
    }
  }

  TensorData tensor(const flat::Tensor& stored) {
    const std::vector<int32_t> sizes = all(stored.sizes());
    const std::vector<int32_t> strides = all(stored.strides());
    TensorData elements =
        TensorData::strided(dtype_from_code(stored.scalar_type()), {sizes.begin(), sizes.end()},
                            {strides.begin(), strides.end()}, stored.offset(), item(storages_, stored.storage()));
    if (!is_quantized(elements.dtype)) return elements;
    const flat::Quantizer& quantizer = present(stored.quantizer());
    if (quantizer.scheme() == 0) return quantized(elements, quantizer.scale(), quantizer.zero_point());
    return quantized(elements,
                     {tensor(present(quantizer.scales())), tensor(present(quantizer.zero_points())), quantizer.axis()});
  }

  Instance object(const flat::Object& stored) {
    const flat::Class& type = *item(classes_, stored.class_index());
    if (type.kind() != flat::ClassKind::WithAttributes)
      return {text(type.name()), {}, item(values_, stored.state_ref())};
    std::vector<Datum> names;
    for (const flatbuffers::String* name : all(type.attribute_names())) names.emplace_back(text(name));
    return {text(type.name()), {}, mapping(names, resolved(stored.attribute_refs()))};
  }

  Bytecode function(const flat::Function& stored) {
    Bytecode code{.name = text(stored.name()), .constants = resolved(stored.constant_refs())};
    for (const flat::Instruction* instruction : all(stored.instructions())) {
      const std::string_view opcode =
          instruction->opcode() < std::size(kOpcodes) ? kOpcodes[instruction->opcode()] : "?";
      code.instructions.push_back({opcode, instruction->x(), instruction->n()});
    }
    for (const flat::Operator* callee : all(stored.operators()))
      code.operators.push_back({text(callee->name()), text(callee->overload()), callee->argument_count()});
    for (const flatbuffers::String* type : all(stored.types())) code.types.push_back(text(type));
    const flat::Schema& schema = present(stored.schema());
    for (const flat::Argument* argument : all(schema.arguments()))
      code.arguments.push_back(
          {text(argument->name()), text(argument->type()), item(values_, argument->default_ref())});
    for (const flat::Argument* result : all(schema.results())) code.result_type = text(result->type());
    return code;
  }

  const Buffer& file_;
  Model& model_;
  size_t items_left_;
  std::vector<std::shared_ptr<const Storage>> storages_;
  std::vector<const flat::Class*> classes_;
  std::vector<Datum> values_;
  std::vector<Bytecode> functions_;
};

}  // namespace

void read_flatbuffer(const ModelFile& file, Model& model) {
  const Bytes bytes = file.content.bytes;
  check(bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "it is larger than the format allows");
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  require(flat::VerifyModuleBuffer(verifier), "the flatbuffer is truncated or corrupted");
  FlatbufferReader(file.content, model).read(*flat::GetModule(bytes.data()));
}

}  // namespace torchport::mobile
