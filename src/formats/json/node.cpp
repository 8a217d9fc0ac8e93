#include "formats/json/node.h"

#include <cstring>
#include <simdjson.h>

extern "C" {
#include "base/memory.h"
}

namespace dom = simdjson::dom;

struct node_parser {
    dom::parser parser;
};

namespace
{

// simdjson's handles are two plain words, which C carries without looking into them.
template <typename Handle> void store(uint64_t (&place)[2], const Handle &handle)
{
    static_assert(sizeof handle == sizeof place && std::is_trivially_copyable<Handle>::value);
    std::memcpy(place, &handle, sizeof handle);
}

template <typename Handle> Handle load(const uint64_t (&place)[2])
{
    Handle handle;
    std::memcpy(static_cast<void *>(&handle), place, sizeof handle);
    return handle;
}

// simdjson's own count stops at 24 bits.
template <typename Container> size_t count_of(const Container &container)
{
    const size_t saturated = 0xffffff;
    size_t count = container.size();
    if (count == saturated) {
        count = 0;
        for (auto position = container.begin(); position != container.end(); ++position) {
            count++;
        }
    }
    return count;
}

node describe(dom::element element)
{
    node result = {};
    dom::object object;
    dom::array array;
    std::string_view string;
    bool truth = false;
    if (element.get(string) == simdjson::SUCCESS) {
        result.type = NODE_STRING;
        result.string = string.data();
        result.size = string.size();
    } else if (element.get(object) == simdjson::SUCCESS) {
        result.type = NODE_OBJECT;
        result.size = count_of(object);
        store(result.place, object);
    } else if (element.get(array) == simdjson::SUCCESS) {
        result.type = NODE_ARRAY;
        result.size = count_of(array);
        store(result.place, array.begin());
    } else if (element.get(result.integer) == simdjson::SUCCESS) {
        result.type = NODE_INTEGER;
        result.real = static_cast<double>(result.integer);
    } else if (element.get(result.real) == simdjson::SUCCESS) {
        result.type = NODE_REAL;
    } else if (element.get(truth) == simdjson::SUCCESS) {
        result.type = NODE_BOOLEAN;
        result.integer = truth ? 1 : 0;
    }
    return result;
}

} // namespace

node_parser *node_parser_new()
{
    return new node_parser;
}

void node_parser_free(node_parser *parser)
{
    delete parser;
}

const char *node_parse(node_parser *parser, const char *text, size_t size, node *root)
{
    dom::element element;
    simdjson::error_code fault = parser->parser.parse(text, size).get(element);
    if (fault == simdjson::MEMALLOC) {
        memory_exhausted();
    }
    if (fault != simdjson::SUCCESS) {
        return simdjson::error_message(fault);
    }
    *root = describe(element);
    return nullptr;
}

node node_member(const node *object, const char *key)
{
    dom::element member;
    if (object->type != NODE_OBJECT ||
        load<dom::object>(object->place).at_key(key).get(member) != simdjson::SUCCESS) {
        return {};
    }
    return describe(member);
}

node_list node_items(const node *array)
{
    return {array->type == NODE_ARRAY ? array->size : 0, {array->place[0], array->place[1]}};
}

bool node_list_take(node_list *list, node *item)
{
    if (list->count == 0) {
        return false;
    }
    auto position = load<dom::array::iterator>(list->place);
    *item = describe(*position);
    store(list->place, ++position);
    list->count--;
    return true;
}

node_list node_members(const node *object)
{
    node_list list = {};
    if (object->type == NODE_OBJECT) {
        list.count = object->size;
        store(list.place, load<dom::object>(object->place).begin());
    }
    return list;
}

bool node_list_take_member(node_list *list, const char **key, node *value)
{
    if (list->count == 0) {
        return false;
    }
    auto position = load<dom::object::iterator>(list->place);
    *key = position.key_c_str();
    *value = describe(position.value());
    store(list->place, ++position);
    list->count--;
    return true;
}
