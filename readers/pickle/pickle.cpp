#include "readers/pickle/pickle.h"

#include <algorithm>
#include <unordered_map>

#include "readers/pickle/constructors.h"
#include "readers/pickle/literals.h"

namespace torchport {
namespace {

constexpr size_t kMostValues = 16'000'000;  // Also bounds the stack and the memo.
constexpr size_t kMostObjects = 4'000'000;  // A tensor takes about seven.
constexpr size_t kMostEmbeddedObjects = 100;
// Through the memo, a few bytes can ask for a large value to be copied again and again.
constexpr size_t kMostCopiedPerByte = 100;

enum class Opcode : uint8_t {
  // clang-format off
  kProto = 0x80, kFrame = 0x95, kStop = '.', kMark = '(', kPop = '0', kPopMark = '1', kDup = '2',
  kPut = 'p', kBinPut = 'q', kLongBinPut = 'r', kMemoize = 0x94, kGet = 'g', kBinGet = 'h', kLongBinGet = 'j',
  kNone = 'N', kNewTrue = 0x88, kNewFalse = 0x89, kFloat = 'F', kBinFloat = 'G',
  kInt = 'I', kLong = 'L', kBinInt = 'J', kBinInt1 = 'K', kBinInt2 = 'M', kLong1 = 0x8a, kLong4 = 0x8b,
  kString = 'S', kBinString = 'T', kShortBinString = 'U',
  kUnicode = 'V', kBinUnicode = 'X', kShortBinUnicode = 0x8c, kBinUnicode8 = 0x8d,
  kBinBytes = 'B', kShortBinBytes = 'C', kBinBytes8 = 0x8e, kByteArray8 = 0x96,
  kEmptyTuple = ')', kTuple = 't', kTuple1 = 0x85, kTuple2 = 0x86, kTuple3 = 0x87,
  kEmptyList = ']', kList = 'l', kAppend = 'a', kAppends = 'e', kEmptySet = 0x8f, kAddItems = 0x90, kFrozenSet = 0x91,
  kEmptyDict = '}', kDict = 'd', kSetItem = 's', kSetItems = 'u',
  kGlobal = 'c', kStackGlobal = 0x93, kReduce = 'R', kNewObj = 0x81, kNewObjEx = 0x92, kInst = 'i', kObj = 'o',
  kBuild = 'b', kPersId = 'P', kBinPersId = 'Q',
  // clang-format on
};

size_t shallow_bytes(const Datum& value) {
  if (const auto* text = value.get_if<std::string_view>()) return text->size();
  if (const auto* bytes = value.get_if<Bytes>()) return bytes->size();
  if (const auto* sequence = value.get_if<Sequence*>()) return (*sequence)->items.size() * sizeof(Datum);
  return 0;
}

class Machine {
 public:
  Machine(ByteReader& in, const PickleContext& context) : in_(in), context_(context), heap_(context.model.heap) {}

  Datum run() {
    heap_.keep(context_.file.owner);
    for (Opcode opcode{}; (opcode = in_.read<Opcode>("a pickle")) != Opcode::kStop;) step(opcode);
    return pop();
  }

 private:
  using Items = std::vector<Datum>;

  void step(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case kProto: return require(number<uint8_t>() <= 5, "the pickle has a protocol above 5");
      case kFrame: return void(number<uint64_t>());
      case kMark: return mark();
      case kPop: return !marks_.empty() && marks_.back() == stack_.size() ? marks_.pop_back() : void(pop());
      case kPopMark: return void(pop_marked());
      case kDup: return push(top());

      case kPut: return remember(line_number());
      case kBinPut: return remember(number<uint8_t>());
      case kLongBinPut: return remember(number<uint32_t>());
      case kMemoize: return remember(memo_.size());
      case kGet: return recall(line_number());
      case kBinGet: return recall(number<uint8_t>());
      case kLongBinGet: return recall(number<uint32_t>());

      case kNone: return push(None());
      case kNewTrue: return push(true);
      case kNewFalse: return push(false);
      case kInt:
      case kLong: return push(decimal_integer(line()));
      case kBinInt: return push(int64_t{number<int32_t>()});
      case kBinInt1: return push(int64_t{number<uint8_t>()});
      case kBinInt2: return push(int64_t{number<uint16_t>()});
      case kLong1: return push(binary_integer(counted<uint8_t>()));
      case kLong4: return push(binary_integer(counted<uint32_t>()));
      case kFloat: return push(decimal_float(line()));
      case kBinFloat: return push(std::bit_cast<double>(__builtin_bswap64(number<uint64_t>())));

      case kString: return push(std::string_view(*make(unescape_bytes(line()))));
      case kUnicode: return push(std::string_view(*make(unescape_unicode(line()))));
      case kShortBinString:
      case kShortBinUnicode: return push(as_text(counted<uint8_t>()));
      case kBinString:
      case kBinUnicode: return push(as_text(counted<uint32_t>()));
      case kBinUnicode8: return push(as_text(counted<uint64_t>()));
      case kShortBinBytes: return push(counted<uint8_t>());
      case kBinBytes: return push(counted<uint32_t>());
      case kBinBytes8:
      case kByteArray8: return push(counted<uint64_t>());

      case kEmptyTuple: return push(make(Sequence{{}, true}));
      case kTuple1: return push(make(Sequence{pop(1), true}));
      case kTuple2: return push(make(Sequence{pop(2), true}));
      case kTuple3: return push(make(Sequence{pop(3), true}));
      case kTuple:
      case kFrozenSet: return push(make(Sequence{pop_marked(), true}));
      case kEmptyList:
      case kEmptySet: return push(make(Sequence()));
      case kList: return push(make(Sequence{pop_marked()}));
      case kAppend: return append(pop(1));
      case kAppends:
      case kAddItems: return append(pop_marked());
      case kEmptyDict: return push(make(Mapping()));
      case kDict: return push_dict(pop_marked());
      case kSetItem: return set_items(pop(2));
      case kSetItems: return set_items(pop_marked());

      case kGlobal: return push(global_in_lines());
      case kStackGlobal: return push(global_on_stack());
      case kNewObjEx: pop(); [[fallthrough]];  // Keyword arguments matter to nothing that we imitate.
      case kNewObj:
      case kReduce: return reduce();
      case kInst: return call(global_in_lines(), pop_marked());
      case kObj: return call_first(pop_marked());
      case kBuild: return build(pop());
      case kPersId: return push(persistent(line()));
      case kBinPersId: return push(persistent(pop()));
      default: fail(fmt::format("{:#04x} is no opcode", static_cast<int>(opcode)));
    }
  }

  [[noreturn]] void fail(std::string_view fault) const {
    refuse("the pickle is corrupted at byte {}: {}", in_.offset() - 1, fault);
  }

  template <class Number>
  Number number() {
    return in_.read<Number>("a pickled number");
  }
  template <class Length>
  Bytes counted() {
    return in_.take(number<Length>(), "a pickled string");
  }
  std::string_view line() { return in_.line("a line of the pickle"); }
  int64_t line_number() { return decimal_integer(line()).as<int64_t>("a place in the pickle's memo"); }

  size_t bytes_read() const { return in_.offset() - start_; }
  void count_value() { require(++values_ <= kMostValues, "the pickle holds more than {} values", kMostValues); }
  void count_object() {
    const size_t most = context_.is_embedded ? kMostEmbeddedObjects : kMostObjects;
    require(++objects_ <= most, "the pickle holds more than {} objects", most);
  }
  void count_copy(size_t bytes) {
    copied_ += bytes;
    require(copied_ / kMostCopiedPerByte <= bytes_read(), "the pickle expands to more than {} times its size",
            kMostCopiedPerByte);
  }

  template <class T>
  T* make(T value) {
    count_object();
    return heap_.make(std::move(value));
  }

  void push(Datum value) {
    count_value();
    stack_.push_back(value);
  }
  void mark() {
    count_value();
    marks_.push_back(stack_.size());
  }
  // Where the top `count` values start. What lies below the last mark is out of reach.
  Items::iterator reach(size_t count) {
    if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < count) fail("a value is missing");
    return stack_.end() - static_cast<ptrdiff_t>(count);
  }
  Datum& top() { return *reach(1); }
  Datum pop() {
    const Datum value = top();
    stack_.pop_back();
    return value;
  }
  Items pop(size_t count) {
    Items items(reach(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }
  Items pop_marked() {
    if (marks_.empty()) fail("a mark is missing");
    Items items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  void remember(uint64_t place) {
    if (place >= std::min(kMostValues, bytes_read() + 1)) fail("the memo has no such place");
    if (place >= memo_.size()) memo_.resize(place + 1);
    memo_[place] = top();
  }
  void recall(uint64_t place) {
    if (place >= memo_.size()) fail("the memo has no such place");
    const auto* object = memo_[place].get_if<Instance*>();
    const auto built = object == nullptr ? built_.end() : built_.find(*object);
    push(built == built_.end() ? memo_[place] : built->second);
  }

  // The container on top of the stack. The items of a subclass of list or dict become its last argument.
  template <class Container>
  Container& container() {
    const auto* object = top().get_if<Instance*>();
    if (object == nullptr) return *top().as<Container*>("what a pickle adds items to");
    Items& arguments = (*object)->arguments;
    if (arguments.empty() || !arguments.back().get_if<Container*>()) arguments.emplace_back(make(Container()));
    return *std::get<Container*>(arguments.back());
  }
  void append(const Items& items) {
    Items& all = container<Sequence>().items;
    all.insert(all.end(), items.begin(), items.end());
  }
  void set_items(const Items& items) {
    if (items.size() % 2 != 0) fail("a key has no value");
    Mapping& dict = container<Mapping>();
    for (size_t i = 0; i < items.size(); i += 2) dict.items.emplace_back(items[i], items[i + 1]);
  }
  void push_dict(const Items& items) {
    push(make(Mapping()));
    set_items(items);
  }

  Datum global(std::string_view module, std::string_view name) {
    count_object();
    count_copy(module.size() + name.size());
    return find_global(module, name, context_.model);
  }
  Datum global_in_lines() {
    const std::string_view module = line();
    return global(module, line());
  }
  Datum global_on_stack() {
    const auto name = pop().as<std::string_view>("the name of a pickled global");
    return global(pop().as<std::string_view>("the module of a pickled global"), name);
  }

  void reduce() {
    const Datum argument = pop();
    const auto* tuple = argument.get_if<Sequence*>();  // TorchScript gives an enum its value without one.
    count_copy(shallow_bytes(argument));
    call(pop(), tuple != nullptr ? (*tuple)->items : Items{argument});
  }
  void call_first(const Items& items) {
    if (items.empty()) fail("a class is missing");
    call(items[0], {items.begin() + 1, items.end()});
  }
  void call(Datum callee, Items arguments) {
    Instance record{callee.as<Instance*>("what a pickle calls")->class_name, std::move(arguments)};
    const KnownGlobal* known = find_known(record.class_name);
    if (known == nullptr || known->construct == nullptr) return push(make(std::move(record)));
    push(imitate(known->construct, record.class_name, record.arguments));
  }
  Datum imitate(Imitation imitation, std::string_view name, const Items& arguments) {
    count_object();
    count_copy(arguments.size());
    for (const Datum& argument : arguments) count_copy(shallow_bytes(argument));
    return imitation({name, arguments, context_});
  }

  void build(const Datum& state) {
    const auto* found = top().get_if<Instance*>();
    if (found == nullptr) return;  // The attributes of a dict or a tensor, such as a state dict's `_metadata`.
    Instance* object = *found;
    object->state = state;
    const KnownGlobal* known = find_known(object->class_name);
    if (known == nullptr || known->set_state == nullptr) return;
    top() = built_[object] = imitate(known->set_state, object->class_name, state.items("an array's state"));
  }

  Datum persistent(const Datum& id) {
    if (!context_.load_persistent)
      throw Error("the pickle refers to data that is kept outside it")
          .help("if it was unpacked from a PyTorch file, use that file itself");
    count_object();
    return context_.load_persistent(id);
  }

  ByteReader& in_;
  const PickleContext& context_;
  Heap& heap_;
  size_t start_ = in_.offset();
  Items stack_;
  std::vector<size_t> marks_;
  Items memo_;
  std::unordered_map<const Instance*, Datum> built_;  // An array is memoized before its state says what it is.
  size_t values_ = 0;
  size_t objects_ = 0;
  size_t copied_ = 0;
};

}  // namespace

Datum unpickle(ByteReader& in, const PickleContext& context) { return Machine(in, context).run(); }

Datum unpickle(const Buffer& file, Model& model) {
  ByteReader in(file.bytes);
  return unpickle(in, {model, file});
}

}  // namespace torchport
