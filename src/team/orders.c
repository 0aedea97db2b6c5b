/* The pointers in orders and answers, under the same test as those of summaries.c. */
#include "rules/rule.h"
#include "team/cargo.h"

void pi_carry_paths(struct pi_wire *wire, struct pi_paths *paths)
{
    PI_WIRE(wire, *paths);
    PI_WIRE_EACH(wire, paths->items, paths->count, pi_wire_text);
}

static void carry_error(struct pi_wire *wire, struct pi_error **error)
{
    enum pi_error_code code = 0;
    const char *texts[3] = {NULL};
    if (!wire->is_receiving && *error) {
        code = pi_error_code(*error);
        texts[0] = pi_error_message(*error);
        texts[1] = pi_error_hint(*error);
        texts[2] = pi_error_path(*error);
    }
    PI_WIRE(wire, code);
    PI_WIRE(wire, texts);
    for (size_t i = 0; i < PI_COUNT(texts); i++)
        pi_wire_text(wire, &texts[i]);
    if (!wire->is_receiving)
        return;
    if (wire->has_failed || code == PI_ERROR_NO_MEMORY)
        *error = pi_error_no_memory();
    else
        *error = code ? pi_error_create(code, texts[1], "%s", texts[0]) : NULL;
    if (texts[2])
        pi_error_in_file(*error, texts[2]);
}

static void carry_input(struct pi_wire *wire, struct pi_input *input)
{
    pi_wire_text(wire, &input->path);
    pi_wire_text(wire, &input->name);
    pi_wire_text(wire, &input->listed_as);
}

void pi_carry_listing(struct pi_wire *wire, struct pi_listing *listing)
{
    PI_WIRE(wire, listing->inputs);
    PI_WIRE_VECTOR(wire, listing->inputs);
    for (size_t i = 0; i < listing->inputs.count; i++)
        carry_input(wire, &listing->inputs.items[i]);
    carry_error(wire, &listing->error);
}

/* A receiver may look keys up, but add none. */
static void carry_keys(struct pi_wire *wire, struct pi_keys *keys)
{
    PI_WIRE_ARRAY(wire, keys->keys, keys->count * keys->key_size);
    PI_WIRE_ARRAY(wire, keys->slots, keys->slot_count);
}

static void carry_counter_table(struct pi_wire *wire, struct pi_counter_table *table)
{
    PI_WIRE_EACH(wire, table->kernels.items, table->kernels.count, pi_carry_counted_kernel);
    carry_keys(wire, &table->functions);
    PI_WIRE_ARRAY(wire, table->latest.items, table->latest.count);
}

static void carry_log(struct pi_wire *wire, struct pi_device_log *log)
{
    pi_wire_text(wire, &log->path);
    pi_wire_text(wire, &log->name);
    PI_WIRE_ARRAY(wire, log->samples.items, log->samples.count);
}

static void carry_logs(struct pi_wire *wire, pi_device_logs *logs)
{
    PI_WIRE_EACH(wire, logs->items, logs->count, carry_log);
}

static void carry_change(struct pi_wire *wire, struct pi_change *change)
{
    PI_WIRE_EACH(wire, change->gpu, 1, pi_carry_peaks);
}

static void carry_scenario(struct pi_wire *wire, struct pi_scenario *scenario)
{
    for (size_t i = 0; i < scenario->count; i++)
        carry_change(wire, &scenario->changes[i]);
}

static void carry_selection(struct pi_wire *wire, struct pi_selection *selection)
{
    pi_wire_text(wire, &selection->range);
    PI_WIRE_ARRAY(wire, selection->device, 1);
    pi_carry_peaks(wire, &selection->peaks);
    PI_WIRE_EACH(wire, selection->captures, selection->capture_count, pi_carry_capture);
    PI_WIRE_EACH(wire, selection->counters, 1, carry_counter_table);
    PI_WIRE_EACH(wire, selection->logs, 1, carry_logs);
    PI_WIRE_EACH(wire, selection->scenario, 1, carry_scenario);
    if (!wire->is_receiving)
        return;
    selection->diagnose = selection->diagnose ? pi_diagnose : NULL;
    selection->keeper = NULL; /* Events stay where they are read. */
}

void pi_carry_round(struct pi_wire *wire, struct pi_round *round)
{
    PI_WIRE(wire, *round);
    carry_selection(wire, &round->selection);
}

void pi_carry_task(struct pi_wire *wire, struct pi_task *task)
{
    PI_WIRE(wire, task->input);
    carry_input(wire, &task->input);
    PI_WIRE(wire, task->capture_count);
    PI_WIRE(wire, task->captures);
    PI_WIRE_EACH(wire, task->captures, task->capture_count, pi_carry_capture);
}

/* In order, so that each keeps its number. */
static void carry_names(struct pi_wire *wire, struct pi_strings *strings)
{
    if (wire->is_receiving)
        wire->has_failed |= !pi_strings_init(strings);
    size_t count = strings->entries.count;
    PI_WIRE(wire, count);
    for (size_t i = 1; i < count && !wire->has_failed; i++) {
        struct pi_string name =
            wire->is_receiving ? (struct pi_string){0} : strings->entries.items[i];
        char *bytes = (char *)name.text;
        PI_WIRE(wire, name.length);
        if (wire->is_receiving)
            wire->has_failed |= !(bytes = malloc((size_t)name.length + 1));
        if (bytes)
            pi_wire_bytes(wire, bytes, name.length);
        if (wire->is_receiving) {
            wire->has_failed |= !bytes || pi_strings_add(strings, bytes, name.length).id != i;
            free(bytes);
        }
    }
}

/* Of counters or samples alone, whose spans nothing reads. */
static void carry_profile(struct pi_wire *wire, struct pi_profile *profile)
{
    PI_WIRE(wire, *profile);
    if (wire->is_receiving)
        profile->spans = (struct pi_spans){0};
    carry_names(wire, &profile->strings);
    PI_WIRE_VECTOR(wire, profile->threads);
    PI_WIRE_VECTOR(wire, profile->activities);
    PI_WIRE_VECTOR(wire, profile->devices);
    PI_WIRE_VECTOR(wire, profile->markers);
    PI_WIRE_VECTOR(wire, profile->allocations);
    PI_WIRE_VECTOR(wire, profile->messages);
    PI_WIRE_VECTOR(wire, profile->cpu_places);
    PI_WIRE_VECTOR(wire, profile->counters);
    PI_WIRE_VECTOR(wire, profile->samples);
    PI_WIRE_VECTOR(wire, profile->faults);
    PI_WIRE_VECTOR(wire, profile->known_devices);
    pi_wire_text(wire, &profile->format);
    pi_wire_text(wire, &profile->step_source);
}

void pi_carry_result(struct pi_wire *wire, struct pi_task *task)
{
    PI_WIRE(wire, task->is_recognised);
    PI_WIRE(wire, task->is_side);
    PI_WIRE(wire, task->summaries);
    PI_WIRE_VECTOR(wire, task->summaries);
    for (size_t i = 0; i < task->summaries.count; i++)
        pi_carry_summary(wire, &task->summaries.items[i]);
    PI_WIRE(wire, task->side);
    if (task->side && wire->is_receiving)
        wire->has_failed |= !(task->side = malloc(sizeof *task->side));
    if (task->side)
        carry_profile(wire, task->side);
    carry_error(wire, &task->error);
    if (wire->has_failed) {
        pi_task_clear(task);
        task->error = pi_error_no_memory();
    }
}
