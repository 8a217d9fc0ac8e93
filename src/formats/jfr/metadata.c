// The metadata is a table of strings, and then a tree of elements with attributes, as in XML:
// root > metadata > class > field.
#include "formats/jfr/metadata.h"

struct meaning {
    const char *name;
    int value;
};

static const struct meaning KINDS[] = {
    {"boolean", JFR_BYTE},
    {"byte", JFR_BYTE},
    {"char", JFR_INT},
    {"short", JFR_INT},
    {"int", JFR_INT},
    {"long", JFR_LONG},
    {"float", JFR_FLOAT},
    {"double", JFR_DOUBLE},
    {"java.lang.String", JFR_STRING},
    {"jdk.ExecutionSample", JFR_EXECUTION_SAMPLE},
    {"jdk.NativeMethodSample", JFR_NATIVE_SAMPLE},
    {"jdk.CPUTimeSample", JFR_CPU_TIME_SAMPLE},
    {"profiler.WallClockSample", JFR_WALL_SAMPLE},
    {"profiler.WallClockSleeping", JFR_WALL_SAMPLE},
    {"datadog.ExecutionSample", JFR_DATADOG_CPU_SAMPLE},
    {"datadog.MethodSample", JFR_DATADOG_WALL_SAMPLE},
    {"datadog.ObjectSample", JFR_DATADOG_ALLOCATION},
    {"jdk.ObjectAllocationInNewTLAB", JFR_ALLOCATION_IN_BUFFER},
    {"jdk.ObjectAllocationOutsideTLAB", JFR_ALLOCATION_OUTSIDE},
    {"jdk.ObjectAllocationSample", JFR_ALLOCATION_SAMPLE},
    {"jdk.JavaMonitorEnter", JFR_MONITOR_ENTER},
    {"jdk.ThreadPark", JFR_PARK},
    {"jdk.ActiveSetting", JFR_SETTING},
    {"datadog.DatadogProfilerConfig", JFR_DATADOG_SETTINGS},
    {"datadog.Endpoint", JFR_DATADOG_ENDPOINT},
    {"jdk.JVMInformation", JFR_JVM},
    {"jdk.CPUInformation", JFR_PROCESSORS},
    {"jdk.ContainerConfiguration", JFR_CONTAINER},
    {"jdk.CPULoad", JFR_CPU_LOAD},
    {"jdk.CPUTimeSamplesLost", JFR_SAMPLES_LOST},
    {"jdk.DataLoss", JFR_DATA_LOSS},
    {"profiler.Span", JFR_SPAN},
    {NULL, JFR_OTHER},
};

static const struct meaning ROLES[] = {
    {"startTime", ROLE_TIME},
    {"duration", ROLE_DURATION},
    {"eventThread", ROLE_THREAD},
    {"sampledThread", ROLE_THREAD},
    {"stackTrace", ROLE_STACK},
    {"state", ROLE_STATE},
    {"objectClass", ROLE_CLASS},
    {"monitorClass", ROLE_CLASS},
    {"parkedClass", ROLE_CLASS},
    {"allocationSize", ROLE_SIZE},
    {"size", ROLE_SIZE},
    {"tlabSize", ROLE_BUFFER_SIZE},
    {"weight", ROLE_WEIGHT},
    {"samples", ROLE_WEIGHT},
    {"samplesCount", ROLE_WEIGHT},
    {"samplingPeriod", ROLE_PERIOD},
    {"cpuInterval", ROLE_PERIOD},
    {"amount", ROLE_AMOUNT},
    {"lostSamples", ROLE_AMOUNT},
    {"hwThreads", ROLE_AMOUNT},
    {"jvmUser", ROLE_USER_LOAD},
    {"jvmSystem", ROLE_SYSTEM_LOAD},
    {"effectiveCpuCount", ROLE_AMOUNT},
    {"spanId", ROLE_SPAN_ID},
    {"localRootSpanId", ROLE_ROOT_SPAN_ID},
    {"spanName", ROLE_SPAN_NAME},
    {"endpoint", ROLE_SPAN_NAME},
    {"tag", ROLE_SPAN_NAME},
    {"contextId", ROLE_CONTEXT_ID},
    {"id", ROLE_ID},
    {"pid", ROLE_ID},
    {"osThreadId", ROLE_ID},
    {"name", ROLE_NAME},
    {"javaName", ROLE_NAME},
    {"string", ROLE_NAME},
    {"description", ROLE_NAME},
    {"osName", ROLE_OS_NAME},
    {"value", ROLE_VALUE},
    {"truncated", ROLE_TRUNCATED},
    {"frames", ROLE_FRAMES},
    {"method", ROLE_METHOD},
    {"lineNumber", ROLE_LINE},
    {"type", ROLE_TYPE},
    {NULL, ROLE_NONE},
};

struct parser {
    struct jfr_metadata *metadata;
    struct cursor *cursor;
    byte_list bytes;        // the strings, end to end
    ARRAY(uint32_t) bounds; // where each starts, and where the last ends
};

// The attributes of a class or a field.
struct element {
    struct text name;
    struct text id;
    bool is_pooled;
    bool is_array;
};

static int meaning_of(const struct meaning *meanings, struct text name)
{
    while (meanings->name != NULL && !text_equals(name, meanings->name)) {
        meanings++;
    }
    return meanings->value;
}

static void read_strings(struct parser *parser)
{
    ARRAY_RESERVE(parser->bytes, 1);
    ARRAY_PUSH(parser->bounds, 0);
    for (uint64_t left = jfr_read_count(parser->cursor); left > 0 && !parser->cursor->failed;
         left--) {
        uint64_t key = 0;
        jfr_read_string(parser->cursor, &parser->bytes, &key);
        ARRAY_PUSH(parser->bounds, (uint32_t)parser->bytes.count);
    }
}

static struct text read_word(struct parser *parser)
{
    uint64_t index = jfr_read_integer(parser->cursor);
    if (index >= parser->bounds.count - 1) {
        cursor_fail(parser->cursor);
        return text_of("");
    }
    const uint32_t *bounds = &parser->bounds.items[index];
    return (struct text){parser->bytes.items + bounds[0], bounds[1] - bounds[0]};
}

static struct element read_attributes(struct parser *parser)
{
    struct element element = {text_of(""), text_of(""), false, false};
    for (uint64_t left = jfr_read_count(parser->cursor); left > 0; left--) {
        struct text key = read_word(parser);
        struct text value = read_word(parser);
        if (text_equals(key, "name")) {
            element.name = value;
        } else if (text_equals(key, "id") || text_equals(key, "class")) {
            element.id = value;
        } else if (text_equals(key, "constantPool")) {
            element.is_pooled = !text_equals(value, "false");
        } else if (text_equals(key, "dimension")) {
            element.is_array = !text_equals(value, "0");
        }
    }
    return element;
}

static uint64_t parse_id(struct parser *parser, struct text digits)
{
    uint64_t id = 0;
    if (digits.size > 20 || !text_take_number(&digits, UINT64_MAX, &id) || digits.size > 0) {
        cursor_fail(parser->cursor);
    }
    return id;
}

static void add_type(struct parser *parser, const struct element *element)
{
    struct jfr_metadata *metadata = parser->metadata;
    uint64_t id = parse_id(parser, element->id);
    if (metadata->types.count == JFR_TYPE_LIMIT ||
        intern_add(&metadata->ids, &id, sizeof id) != metadata->types.count) {
        cursor_fail(parser->cursor);
        return;
    }
    ARRAY_PUSH(metadata->types, (struct jfr_type){.kind = meaning_of(KINDS, element->name)});
}

static void add_field(struct parser *parser, const struct element *element)
{
    struct jfr_metadata *metadata = parser->metadata;
    if (metadata->types.count == 0 || metadata->fields.count == JFR_FIELD_LIMIT) {
        cursor_fail(parser->cursor);
        return;
    }
    struct jfr_field field = {
        .type_id = parse_id(parser, element->id),
        .role = meaning_of(ROLES, element->name),
        .is_pooled = element->is_pooled,
        .is_array = element->is_array,
    };
    ARRAY_PUSH(metadata->fields, field);
    ARRAY_LAST(metadata->types).field_count++;
}

// NOLINTNEXTLINE(misc-no-recursion): JFR_NESTING_LIMIT bounds it.
static void read_element(struct parser *parser, int depth)
{
    struct text tag = read_word(parser);
    struct element element = read_attributes(parser);
    if (text_equals(tag, "class")) {
        add_type(parser, &element);
    } else if (text_equals(tag, "field")) {
        add_field(parser, &element);
    }
    if (depth == JFR_NESTING_LIMIT) {
        cursor_fail(parser->cursor);
    }
    for (uint64_t left = jfr_read_count(parser->cursor); left > 0 && !parser->cursor->failed;
         left--) {
        read_element(parser, depth + 1);
    }
}

static const struct jfr_type *find_by_hash(const struct jfr_metadata *metadata, uint64_t id)
{
    uint32_t index = intern_find(&metadata->ids, &id, sizeof id);
    return index != NO_ID ? &metadata->types.items[index] : NULL;
}

// A role goes to the first field that can have it. Only a stack's frames are an array.
static bool link_field(const struct jfr_metadata *metadata, struct jfr_type *owner,
                       struct jfr_field *field)
{
    if (owner->roles[field->role] != NULL || field->is_array != (field->role == ROLE_FRAMES)) {
        field->role = ROLE_NONE;
    }
    owner->roles[field->role] = field;
    field->type = jfr_metadata_find(metadata, field->type_id);
    if (field->type == NULL) {
        return false;
    }
    enum jfr_kind kind = field->type->kind;
    owner->is_all_integers &=
        !field->is_array && (field->is_pooled || kind == JFR_INT || kind == JFR_LONG);
    return true;
}

static bool link_types(struct jfr_metadata *metadata)
{
    for (uint64_t id = 0; id < JFR_SMALL_IDS; id++) {
        metadata->small_ids[id] = find_by_hash(metadata, id);
    }
    ARRAY_RESERVE(metadata->fields, 1);
    struct jfr_field *field = metadata->fields.items;
    ARRAY_EACH (type, metadata->types) {
        metadata->kinds[type->kind] = type;
        type->fields = field;
        type->is_all_integers = type->field_count > 0;
        for (; field < type->fields + type->field_count; field++) {
            if (!link_field(metadata, type, field)) {
                return false;
            }
        }
    }
    return true;
}

bool jfr_metadata_read(struct jfr_metadata *metadata, struct cursor *cursor)
{
    struct parser parser = {.metadata = metadata, .cursor = cursor};
    jfr_read_integer(cursor); // its time
    jfr_read_integer(cursor); // its duration
    jfr_read_integer(cursor); // its version
    read_strings(&parser);
    read_element(&parser, 0);
    ARRAY_FREE(parser.bounds);
    ARRAY_FREE(parser.bytes);
    return !cursor->failed && link_types(metadata);
}

void jfr_metadata_free(struct jfr_metadata *metadata)
{
    ARRAY_FREE(metadata->fields);
    ARRAY_FREE(metadata->types);
    intern_free(&metadata->ids);
}

const struct jfr_type *jfr_metadata_find(const struct jfr_metadata *metadata, uint64_t id)
{
    return id < JFR_SMALL_IDS ? metadata->small_ids[id] : find_by_hash(metadata, id);
}
