#include "readers/exported/program.h"

#include "readers/exported/graph_reader.h"
#include "readers/exported/guards.h"
#include "readers/exported/signature.h"

namespace torchport::exported {
namespace {

using aten::Operand;

class ProgramReader {
 public:
  ProgramReader(const Json& program, std::string_view method, const Weights& weights, Model& model)
      : program_(program),
        graph_(program["graph_module"]["graph"]),
        signature_(read_signature(program["graph_module"])),
        weights_(weights),
        model_(model),
        reader_(graph_, fmt::format("{}.{}", kRootClass, method), model, new_traces(model.heap)),
        out_(reader_.out()) {}

  void read() {
    reader_.function().parameters = {{"self", {std::string(kRootClass)}}};
    out_.define([&](const Operands& parameters) {
      self_ = parameters[0];
      read_inputs();
      read_guards(program_, named_inputs_, reader_.function(), out_, model_.heap);
      reader_.read_nodes();
      return read_outputs();
    });
  }

 private:
  static StackTraces& new_traces(Heap& heap) {
    const auto traces = std::make_shared<StackTraces>();
    heap.keep(traces);
    return *traces;
  }

  const Weight& weight(std::string_view name) const {
    const auto found = weights_.find(name);
    require(found != weights_.end(), "the archive lacks the weight `{}`", name);
    return found->second;
  }

  Operand fetch(std::string_view name) {
    return out_.add("prim::GetAttr", {self_, literal_text(weight(name).attribute)});
  }

  void read_inputs() {
    using enum Signature::Input::Role;
    for (size_t i = 0; i < signature_.inputs.size(); ++i) {
      const Signature::Input& input = signature_.inputs[i];
      const std::string_view name = name_of(Variant::of(graph_["inputs"].at(i)));
      if (name.empty()) continue;  // A constant, which the nodes spell out.
      if (input.role == kUser) add_user_input(name, input);
      else if (input.role == kParameter || input.role == kOtherWeight) reader_.bind(name, fetch(input.name));
      else reader_.bind(name, literal(None()));
      if (input.role == kParameter)
        model_.classes[std::string(kRootClass)].parameters.push_back(weight(input.name).attribute);
    }
    for (const Json& constant : graph_.find("constants").items()) reader_.bind(constant.key(), fetch(constant.key()));
  }

  void add_user_input(std::string_view name, const Signature::Input& input) {
    const std::string_view shown_as = model_.heap.text(input.name.empty() ? Json::unescape(name) : input.name);
    const auto id = std::get<aten::ValueId>(reader_.add_parameter(name, shown_as).source);
    named_inputs_[std::string(shown_as)] = id;
    named_inputs_.emplace(name, id);
    for (const std::string& alias : input.aliases) named_inputs_.emplace(alias, id);
  }

  Operand read_outputs() {
    using enum Signature::Output::Role;
    Operands results;
    std::vector<Operands> updates;  // What is written, and its new value.
    for (size_t i = 0; i < signature_.outputs.size(); ++i) {
      const auto& [role, name] = signature_.outputs[i];
      const Operand value = reader_.operand(Variant::of(graph_["outputs"].at(i)));
      if (role == kWeightUpdate) updates.push_back({fetch(name), value});
      if (role == kInputUpdate) updates.push_back({reader_.value_named(name), value});
      if (role != kUser) continue;
      results.push_back(value);
      reader_.function().result_names.push_back(name);
    }
    // The writes happen at once, so none may change what another is to write.
    if (updates.size() > 1)
      for (Operands& update : updates) update[1] = out_.add("aten::clone", {update[1]});
    for (const Operands& update : updates) out_.add("aten::copy_", update);
    return out_.add("prim::TupleConstruct", std::move(results));
  }

  const Json& program_;
  const Json& graph_;
  Signature signature_;
  const Weights& weights_;
  Model& model_;
  GraphReader reader_;
  Emitter& out_;
  Operand self_;
  NamedInputs named_inputs_;
};

}  // namespace

void read_program(const Json& program, std::string_view method, const Weights& weights, Model& model) {
  ProgramReader(program, method, weights, model).read();
}

}  // namespace torchport::exported
