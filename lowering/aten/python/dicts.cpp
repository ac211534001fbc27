// Python's dicts. Their keys must be known now, and stay in the order of insertion.
#include "lowering/aten/prelude.h"
#include "lowering/evaluator/memory.h"

namespace torchport {
namespace {

size_t place_of(const Cell* dict, const Value& key) {
  const optional<size_t> place = dict->find(key);
  const auto* text = key.get_if<std::string_view>();
  if (!place && text != nullptr) refuse("there is no key `{}`", printable(*text));
  require(place.has_value(), "the key, {}, is not there", describe(key));
  return *place;
}

Value item_of(Cell* dict, const Value& key) { return dict->items()[place_of(dict, key)]; }

Value get(Cell* dict, const Value& key, const Value& fallback) {
  return dict->find(key) ? item_of(dict, key) : fallback;
}

Value pop_key(Cell* dict, const Value& key) {
  const Value item = item_of(dict, key);
  Memory::current().erase_item(*dict, place_of(dict, key));
  return item;
}

std::vector<Value> pairs_of(Cell* dict) {
  std::vector<Value> pairs;
  for (size_t i = 0; i < dict->items().size(); ++i)
    pairs.push_back(make_tuple({dict->contents.keys[i], dict->items()[i]}));
  return pairs;
}

Cell* update(Cell* dict, const std::vector<Value>& pairs) {
  for (const Value& pair : pairs) {
    require(items_of(pair).size() == 2, "a dict is made of pairs");
    Memory::current().set_item(*dict, items_of(pair)[0], items_of(pair)[1]);
  }
  return dict;
}

Cell* make_dict(const std::vector<Value>& pairs) {
  return update(Memory::current().make(Cell::Kind::kDict, {}), pairs);
}

}  // namespace

void lower_dicts(Registry& lower) {
  lower("aten::dict(t[] inputs=[]) -> Dict", make_dict);
  lower("aten::dict|copy(Dict self) -> Dict", [](Cell* self) { return make_dict(pairs_of(self)); });

  lower("aten::len(Dict self) -> int", [](Cell* self) { return Size(self->items().size()); });
  lower("aten::keys(Dict self) -> t[]", [](Cell* self) {
    require_known(self->contents.whole);
    return self->contents.keys;
  });
  lower("aten::values(Dict self) -> t[]", [](Cell* self) { return self->items(); });
  lower("aten::items(Dict self) -> t[]", pairs_of);
  lower("aten::__contains__(Dict dict, t key) -> bool",
        [](Cell* dict, const Value& key) { return dict->find(key).has_value(); });
  lower("aten::__getitem__(Dict self, t key) -> t", item_of);
  lower("aten::get(Dict self, t key, t default_value=None) -> t", get);
  // A module list or dict is an object, with an attribute for each of its modules.
  lower("aten::__getitem__(Object self, str key) -> t", item_of);
  lower("aten::__getitem__(Object self, int idx) -> t",
        [](Cell* self, int64_t index) { return item_of(self, make_text(std::to_string(index))); });

  lower("aten::_set_item(Dict l, t idx, t v) -> ()",
        [](Cell* dict, const Value& key, const Value& item) { Memory::current().set_item(*dict, key, item); });
  lower("aten::setdefault(Dict self, t key, t default_value) -> t",
        [](Cell* self, const Value& key, const Value& item) {
          if (!self->find(key)) Memory::current().set_item(*self, key, item);
          return item_of(self, key);
        });
  lower("aten::update(Dict self, Dict to_add) -> ()", [](Cell* self, Cell* other) { update(self, pairs_of(other)); });
  lower("aten::Delete(Dict self, t key) -> ()", [](Cell* self, const Value& key) { pop_key(self, key); });
  lower("aten::pop(Dict self, t key) -> t", pop_key);
  lower("aten::pop(Dict self, t key, t default_value) -> t", [](Cell* self, const Value& key, const Value& fallback) {
    return self->find(key) ? pop_key(self, key) : fallback;
  });
  lower("aten::popitem(Dict self) -> (t, t)", [](Cell* self) {
    require(!self->items().empty(), "the dict is empty");
    const Value key = self->contents.keys.back();
    return std::pair(key, pop_key(self, key));
  });
  lower("aten::clear(Dict self) -> ()", [](Cell* self) {
    while (!self->items().empty()) Memory::current().erase_item(*self, self->items().size() - 1);
  });
}

}  // namespace torchport
