#include "promises.h"

#include "base/unicode.h"
#include "formats/json/node.h"
#include "query/flame.h"
#include "query/shape.h"
#include "report/document.h"
#include "report/profiles/info.h"
#include "report/profiles/top.h"

void promise_break(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, what);
    abort();
}

bool require_explained(bool success, const struct error *error)
{
    REQUIRE(success || (error->cause[0] != '\0' && error->remedy[0] != '\0'));
    return success;
}

void require_json(struct text text)
{
    struct node_parser *parser = node_parser_new();
    struct node root;
    REQUIRE(node_parse(parser, text.start, text.size, &root) == NULL);
    node_parser_free(parser);
}

static void require_sound_dictionary(const struct dictionary *dictionary)
{
    size_t strings = dictionary->strings.entries.count;
    for (uint32_t id = 0; id < strings; id++) {
        REQUIRE(unicode_is_valid(text_of(dictionary_string(dictionary, id))));
    }
    for (uint32_t id = 0; id < dictionary->frames.entries.count; id++) {
        const struct frame *frame = dictionary_frame(dictionary, id);
        REQUIRE(frame->function < strings && frame->file < strings && frame->module < strings);
    }
    for (uint32_t id = 0; id < dictionary->stacks.entries.count; id++) {
        size_t depth = 0;
        const uint32_t *frames = dictionary_stack(dictionary, id, &depth);
        for (size_t index = 0; index < depth; index++) {
            REQUIRE(frames[index] < dictionary->frames.entries.count);
        }
    }
}

static void require_sound_timeline(const struct timeline *timeline,
                                   const struct dictionary *dictionary)
{
    ARRAY_EACH (stretch, timeline->recorded) {
        REQUIRE(stretch == timeline->recorded.items || stretch[-1].start <= stretch->start);
        REQUIRE(stretch->start <= stretch->end);
    }
    ARRAY_EACH (loss, timeline->losses) {
        REQUIRE(loss == timeline->losses.items || loss[-1].time <= loss->time);
    }
    ARRAY_EACH (reading, timeline->readings) {
        REQUIRE(reading == timeline->readings.items || reading[-1].time <= reading->time);
    }
    ARRAY_EACH (thread, timeline->threads) {
        REQUIRE(thread->name < dictionary->strings.entries.count);
    }
    ARRAY_EACH (sample, timeline->samples) {
        REQUIRE(sample == timeline->samples.items || sample[-1].time <= sample->time);
        REQUIRE(sample->period >= 0);
        REQUIRE(sample->thread < timeline->threads.count);
        REQUIRE(sample->stack < dictionary->stacks.entries.count);
    }
    ARRAY_EACH (event, timeline->events) {
        REQUIRE(event == timeline->events.items || event[-1].time <= event->time);
        REQUIRE(event->thread < timeline->threads.count);
        REQUIRE(event->other < timeline->threads.count || event->other == NO_ID);
    }
}

static void require_described(const struct profile *profile)
{
    struct info info = info_find(profile);
    struct memory_stream stream;
    document_write(memory_stream_open(&stream), report_info_document(&info));
    fflush(stream.out);
    require_json((struct text){stream.bytes, stream.size});
    report_info_terminal(stream.out, &info, &(struct terminal){.columns = 80});
    free(memory_stream_close(&stream));
    info_free(&info);
}

void require_sound_profile(const struct profile *profile)
{
    require_sound_dictionary(&profile->dictionary);
    ARRAY_EACH (timeline, profile->timelines) {
        require_sound_timeline(timeline, &profile->dictionary);
    }
    ARRAY_EACH (span, profile->spans.spans) {
        REQUIRE(span->start >= 0 && span->start <= span->end);
        REQUIRE(span->resource < profile->spans.resources.count);
        REQUIRE(span->name < profile->dictionary.strings.entries.count);
        REQUIRE(span->kind <= SPAN_CONSUMER);
    }
    require_described(profile);
}

static void require_top_agrees(const struct stack_sums *sums, const struct profile *profile)
{
    struct top top = top_find(sums, &profile->dictionary, SIZE_MAX);
    int64_t total = 0;
    ARRAY_EACH (function, top.functions) {
        total += function->self;
    }
    REQUIRE(total == sums->total);
    top.functions.count = MINIMUM(top.functions.count, 3); // more would only take time
    struct memory_stream stream;
    document_write(memory_stream_open(&stream), report_top_document(&top, &profile->warnings));
    fflush(stream.out);
    require_json((struct text){stream.bytes, stream.size});
    report_top_terminal(stream.out, &top, &(struct terminal){.columns = 80});
    free(memory_stream_close(&stream));
    top_free(&top);
}

static void require_flame_agrees(const struct stack_sums *sums, struct profile *profile)
{
    struct flame flame;
    struct flame_options options = {.sides = {{sums, 1}}, .focus = NO_ID};
    struct error error;
    REQUIRE_WORKS(flame_find(&flame, &options, &profile->dictionary, &profile->warnings, &error),
                  error);
    REQUIRE(flame.callees.items[0].total[FLAME_NEW] == sums->total);
    flame_free(&flame);
}

bool require_sums_agree(sample_streamer *stream, const void *context)
{
    struct profile *profile = profile_new();
    struct selection selection = {0};
    struct summer *summer = summer_new(&profile->dictionary, &selection);
    struct sample_sink sink = summer_sink(summer);
    struct stack_sums sums = {0};
    struct error error = {0};
    bool is_streamed = require_explained(stream(context, profile, &sink, &error), &error);
    if (is_streamed &&
        require_explained(summer_finish(summer, &sums, &profile->warnings, &error), &error)) {
        int64_t total = sums.total;
        uint32_t focus = NO_ID;
        REQUIRE_WORKS(shape_apply(&sums, 1, &(struct shape_options){.grain = GRAIN_LINE},
                                  &profile->dictionary, &focus, &profile->warnings, &error),
                      error);
        REQUIRE(sums.total == total);
        require_top_agrees(&sums, profile);
        require_flame_agrees(&sums, profile);
    }
    stack_sums_free(&sums);
    summer_free(summer);
    profile_free(profile);
    return is_streamed;
}
