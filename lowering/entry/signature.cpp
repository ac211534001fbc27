#include "lowering/entry/signature.h"

#include <algorithm>

#include "graph/aten_text.h"
#include "lowering/entry/fixed_arguments.h"
#include "lowering/entry/recorded_types.h"
#include "lowering/ir/build/values.h"

namespace torchport {
namespace {

using Part = Signature::Part;

constexpr int kDeepestArgument = 32;

std::optional<DType> number_dtype(const aten::Type& type) {
  if (type.name == "int") return kInt64;
  if (type.name == "float" || type.name == "number") return kFloat64;
  return type.name == "bool" ? std::optional(kBool) : std::nullopt;
}

class SignatureMaker {
 public:
  SignatureMaker(const Model& model, const LoweringOptions& options, const KeyFinder& find_keys)
      : model_(model), find_keys_(find_keys), fixed_(options.fixed) {
    for (const LoweringOptions::Input& input : options.inputs)
      (input.name.empty() ? unnamed_ : named_).push_back(input);
    std::ranges::reverse(unnamed_);
  }

  Signature make(const aten::Function& method) {
    const std::span<const aten::Parameter> parameters = arguments_of(model_, method);
    std::vector<const aten::Value*> recorded;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const aten::Parameter& parameter = parameters[i];
      const std::string name(parameter.name);
      const auto is_required = [&](const aten::Parameter& later) {
        return !later.default_value && !is_fixed(later.name) && !is_named(later.name);
      };
      needed_later_ = std::ranges::count_if(parameters.subspan(i + 1), is_required);
      const bool takes_inputs = parameter.type.name != "str" && parameter.type.name != "Device";
      const bool is_given = is_named(name) || parameter.example || (!unnamed_.empty() && takes_inputs);
      if (parameter.default_value && !is_given && !is_fixed(name))
        signature_.arguments.push_back({Part::Kind::kFixed, 0, *parameter.default_value});
      else signature_.arguments.push_back(make_part(name, parameter.type, parameter.example.value_or(None()), 0));
      recorded.resize(signature_.inputs.size(), &method[method.body.parameters.end()[-std::ssize(parameters) + i]]);
    }
    const std::string names = join(signature_.inputs, ", ", [](const Signature::Input& input) { return input.name; });
    if (!unnamed_.empty())
      throw Error("there are {} more `--input` options than the model has inputs", unnamed_.size())
          .note("its inputs are: {}", names);
    if (!named_.empty()) throw Error("the model has no input `{}`", named_[0].name).note("its inputs are: {}", names);
    if (!fixed_.empty())
      throw Error("the model has no argument `{}` to set", fixed_[0].first).note("its inputs are: {}", names);
    apply_recorded_types(signature_, recorded, method.guards);
    return std::move(signature_);
  }

 private:
  bool is_fixed(std::string_view name) const {
    return std::ranges::any_of(fixed_, [&](const auto& entry) { return entry.first == name; });
  }

  // The names after `name.` that `--input` gives.
  std::vector<std::string> named_parts(std::string_view name) const {
    std::vector<std::string> keys;
    for (const LoweringOptions::Input& input : named_)
      if (input.name.starts_with(fmt::format("{}.", name))) keys.push_back(input.name.substr(name.size() + 1));
    return keys;
  }

  bool is_named(std::string_view name) const {
    return std::ranges::count(named_, name, &LoweringOptions::Input::name) > 0 || !named_parts(name).empty();
  }

  Part make_part(const std::string& name, const aten::Type& type, const Datum& example, int depth) {
    require(depth < kDeepestArgument, "the argument `{}` is nested more than {} deep", name, kDeepestArgument);
    if (const auto set = std::ranges::find_if(fixed_, [&](const auto& entry) { return entry.first == name; });
        set != fixed_.end()) {
      const Datum value = parse_fixed_argument(name, type, set->second, *signature_.heap);
      fixed_.erase(set);
      return {Part::Kind::kFixed, 0, value};
    }
    if (type.name == "Optional" && type.arguments.size() == 1)
      return make_part(name, type.arguments[0], example, depth + 1);
    if (type.name == "NoneType" || type.name == "None") return {Part::Kind::kFixed};
    const bool is_leaf =
        type.name == "Tensor" || type.name == "Any" || type.name == "Union" || type.name.empty() || number_dtype(type);
    if (is_leaf) return make_input(name, type, example);

    Part container{Part::Kind::kContainer};
    std::vector<aten::Type> types = open_container(name, type, example, container);
    const auto* items = example.get_if<Sequence*>();
    const auto* entries = example.get_if<Mapping*>();
    for (size_t i = 0; i < container.keys.size(); ++i) {
      const Datum* inner = entries != nullptr                               ? (*entries)->find(container.keys[i])
                           : items != nullptr && i < (*items)->items.size() ? &(*items)->items[i]
                                                                            : nullptr;
      container.parts.push_back(
          make_part(name + "." + container.keys[i], types[i], inner != nullptr ? *inner : None(), depth + 1));
    }
    return container;
  }

  // Fills in the kind and keys of `container`, and gives the type of each item.
  std::vector<aten::Type> open_container(const std::string& name, const aten::Type& type, const Datum& example,
                                         Part& container) {
    std::vector<aten::Type> types;
    const auto declared = model_.classes.find(type.name);
    if (declared != model_.classes.end() && declared->second.kind == aten::Class::Kind::kNamedTuple) {
      container.class_name = declared->first;
      for (const aten::Class::Field& field : declared->second.fields) {
        container.keys.emplace_back(field.name);
        types.push_back(field.type);
      }
      return types;
    }
    if (type.name == "Dict" && type.arguments.size() == 2 && type.arguments[0].name == "str") {
      container.container = Cell::Kind::kDict;
      if (const auto* entries = example.get_if<Mapping*>())
        for (const auto& [key, value] : (*entries)->items)
          container.keys.emplace_back(key.as<std::string_view>("the key of an input"));
      // An example may hold more than the model reads, and then there is no need to describe all of it.
      if (container.keys.empty() || (!unnamed_.empty() && unnamed_.size() < container.keys.size()))
        container.keys = find_keys_(name);
      for (const std::string& key : named_parts(name))
        if (std::ranges::count(container.keys, key) == 0) container.keys.push_back(key);
      if (container.keys.empty())
        throw Error("the keys of the argument `{}` are not known", name)
            .help("name each, as in `--input '{}.KEY=float32[batch,4]'`", name);
      return std::vector(container.keys.size(), type.arguments[1]);
    }
    if (type.name == "List" && type.arguments.size() == 1) {
      container.container = Cell::Kind::kList;
      const auto* items = example.get_if<Sequence*>();
      const int64_t given = std::max(std::ssize(named_parts(name)), std::ssize(unnamed_) - needed_later_);
      types.assign(items != nullptr ? std::ssize((*items)->items) : std::max<int64_t>(given, 1), type.arguments[0]);
      if (items == nullptr && given < 1) require_tensors(name, type.arguments[0], type);
    } else if (type.name == "Tuple") {
      types = type.arguments;
    } else {
      require_tensors(name, type, type);
    }
    for (size_t i = 0; i < types.size(); ++i) container.keys.push_back(std::to_string(i));
    return types;
  }

  static void require_tensors(const std::string& name, const aten::Type& item, const aten::Type& whole) {
    if (item.name != "Tensor")
      throw Error("the argument `{}` is a `{}`, which cannot be an input", name, to_text(whole))
          .help("fix it with `--set {}=VALUE`", name);
  }

  Part make_input(const std::string& name, const aten::Type& type, const Datum& example) {
    Signature::Input input{.name = name, .number = number_dtype(type)};
    if (const auto given = std::ranges::find(named_, name, &LoweringOptions::Input::name); given != named_.end()) {
      input.type = given->type;
      named_.erase(given);
    } else if (!unnamed_.empty()) {
      input.type = unnamed_.back().type;
      unnamed_.pop_back();
    }
    if (const auto* tensor = example.get_if<const TensorData*>()) input.example = (*tensor)->type();
    if (input.number && !input.type) input.type = {*input.number};
    if (input.number && type.name == "number") input.number = is_floating(input.type->dtype) ? kFloat64 : kInt64;
    if (input.number && (input.type->rank() != 0 || kind_of(input.type->dtype) > kind_of(*input.number))) {
      throw Error("the argument `{}` is a Python {}, not {}", name, type.name, *input.type)
          .help("give it as `--input '{}={}[]'`, or fix it with `--set {}=VALUE`", name, *input.number, name);
    }
    signature_.inputs.push_back(std::move(input));
    return {Part::Kind::kInput, signature_.inputs.size() - 1};
  }

  const Model& model_;
  const KeyFinder& find_keys_;
  std::vector<std::pair<std::string, std::string>> fixed_;
  std::vector<LoweringOptions::Input> named_;
  std::vector<LoweringOptions::Input> unnamed_;  // The next is last.
  int64_t needed_later_ = 0;
  Signature signature_;
};

Value value_of(const Part& part, const std::vector<Value>& inputs, Evaluator& evaluator) {
  if (part.kind == Part::Kind::kInput) return inputs[part.input];
  if (part.kind == Part::Kind::kFixed) return evaluator.literal(part.fixed);
  Cell* cell = Memory::current().make(part.container, {});
  cell->class_name = part.class_name;
  for (const Part& inner : part.parts) cell->contents.items.push_back(value_of(inner, inputs, evaluator));
  if (part.container == Cell::Kind::kDict)
    for (const std::string& key : part.keys) cell->contents.keys.emplace_back(std::string_view(key));
  return cell;
}

}  // namespace

std::vector<Argument> Signature::arguments_from(const std::vector<Value>& values, Evaluator& evaluator) const {
  std::vector<Argument> made;
  for (const Part& argument : arguments) made.push_back({value_of(argument, values, evaluator)});
  return made;
}

void Signature::substitute(const std::function<Size(const Size&)>& replace) {
  for (Input& input : inputs)
    if (input.type)
      for (Size& size : input.type->shape) size = torchport::substitute(size, replace);
  for (Condition& guard : guards) {
    const Condition now(torchport::substitute(guard.bit(), replace));
    if (!possibly(now))
      throw Error("these sizes are outside those that the program was exported for").note("it needs `{}`", guard);
    guard = now;
  }
  std::erase_if(guards, certainly);
}

Signature make_signature(const Model& model, const aten::Function& method, const LoweringOptions& options,
                         const KeyFinder& find_keys) {
  return SignatureMaker(model, options, find_keys).make(method);
}

std::span<const aten::Parameter> arguments_of(const Model& model, const aten::Function& method) {
  const bool has_self = model.root.get_if<Instance*>() != nullptr;
  require(!has_self || !method.parameters.empty(), "the method `{}` does not take `self`", method.name);
  require(method.parameters.size() == method.body.parameters.size(), "the parameters of `{}` do not match its body",
          method.name);
  return std::span(method.parameters).subspan(has_self ? 1 : 0);
}

}  // namespace torchport
