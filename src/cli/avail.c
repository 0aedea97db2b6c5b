/* `avail`: what can be measured on this machine, and why the rest cannot. */
#include <profileinsight/measure.h>

#include "base/arena.h"
#include "cli/cli.h"
#include "measure/components/kernel_files.h"
#include "measure/components/perf.h"
#include "measure/forward/forward.h"
#include "record/connectors.h"
#include "report/screen.h"

#define NAME_WIDTH 26

struct entry {
    const char *name;
    const char *description;
    const char *fault; /* Why it is not available, or NULL. */
    struct {
        const char *key; /* NULL ends them. */
        const char *text;
    } details[4];
    const char *note; /* For the text: what follows the description, or NULL. */
};

struct listing {
    const struct pi_arguments *arguments;
    PI_VECTOR(struct entry) entries;
    struct pi_arena arena;
    bool lacks_memory;
};

static bool mentions(const char *text, const char *word)
{
    return text && pi_contains_ignoring_case(text, word);
}

static bool is_wanted(const struct listing *listing, const struct entry *entry)
{
    const char *word = pi_option_value(listing->arguments, "match");
    return !word || mentions(entry->name, word) || mentions(entry->description, word) ||
           mentions(entry->note, word);
}

static void add(struct listing *listing, struct entry entry)
{
    listing->lacks_memory |=
        !entry.name || (is_wanted(listing, &entry) && !PI_PUSH(&listing->entries, entry));
}

static void list_components(struct listing *listing)
{
    static const char *const kinds[] = {"amount", "level", "peak", "ratio"};
    const struct pi_component *component;
    for (size_t i = 0; (component = pi_component_at(i)); i++) {
        const char *alias = component->alias;
        add(listing,
            (struct entry){
                component->name,
                component->description,
                pi_component_why_unavailable(component),
                {{"unit", component->unit}, {"kind", kinds[component->kind]}, {"alias", alias}},
                alias ? pi_arena_format(&listing->arena, "(%s)", alias) : NULL});
    }
}

/* `description` is NULL for the counter's own. */
static bool add_counter(void *context, const char *name, const char *description)
{
    struct listing *listing = context;
    struct pi_perf_recipe recipe;
    if (!pi_perf_look_up(name, &recipe))
        return true;
    struct pi_perf_counter counter;
    const char *fault = pi_perf_open(&counter, &recipe, 0);
    pi_perf_close(&counter);
    add(listing, (struct entry){pi_arena_copy(&listing->arena, name, strlen(name)),
                                description ? description : recipe.description, fault,
                                .details = {{"unit", pi_perf_unit(&recipe)}}});
    return !listing->lacks_memory;
}

static void list_counters(struct listing *listing)
{
    const char *name;
    for (size_t i = 0; (name = pi_perf_name_at(i)); i++)
        add_counter(listing, name, NULL);
    if (!pi_option_value(listing->arguments, "native"))
        return;
    pi_libpfm_list(add_counter, listing);
    if (pi_why_no_libpfm())
        add(listing, (struct entry){"EVENT:MASK", "This CPU's own events", pi_why_no_libpfm(),
                                    .details = {{"unit", NULL}}});
}

static void list_forwarders(struct listing *listing)
{
    const struct pi_forwarder *forwarder;
    for (size_t i = 0; (forwarder = pi_forwarder_at(i)); i++)
        add(listing, (struct entry){forwarder->name, forwarder->purpose,
                                    .fault = pi_forwarder_why_unavailable(forwarder)});
}

static void list_connectors(struct listing *listing)
{
    const struct pi_connector *connector;
    for (size_t i = 0; (connector = pi_connector_at(i)); i++)
        add(listing, (struct entry){connector->name, connector->purpose,
                                    .fault = pi_connector_why_unavailable(connector)});
}

static void list_settings(struct listing *listing)
{
    const struct pi_setting *setting;
    for (size_t i = 0; (setting = pi_setting_at(i)); i++) {
        const char *value = pi_setting_get(setting->name);
        add(listing,
            (struct entry){setting->name, setting->description,
                           .details = {{"values", setting->values},
                                       {"default", setting->default_value},
                                       {"value", value}},
                           .note = pi_arena_format(&listing->arena, "(%s; now %s)", setting->values,
                                                   *value ? value : "not set")});
    }
}

/* To add a section: a function as above, a row here, and a line in docs/components.md. */
static const struct section {
    const char *name;
    const char *heading;
    void (*list)(struct listing *listing);
} sections[] = {
    {"components", "Components, for PROFILEINSIGHT_COMPONENTS (with timemory's names)",
     list_components},
    {"counters", "Counters, for the same and for `time --counters`; --native adds this CPU's own",
     list_counters},
    {"forwarders", "Forwarders, for PROFILEINSIGHT_FORWARD", list_forwarders},
    {"connectors", "Connectors, for `time --with`", list_connectors},
    {"settings", "Settings of the toolkit, from the environment", list_settings},
};

static void print_entry(const struct entry *entry, struct pi_style style)
{
    int used = printf("  %s", entry->name);
    if (used >= NAME_WIDTH) {
        putchar('\n');
        used = 0;
    }
    printf("%*s", NAME_WIDTH - used, "");
    struct pi_line line = {0};
    pi_line_add(&line, "%s", entry->description ? entry->description : "");
    if (entry->note)
        pi_line_join(&line, " ", "%s", entry->note);
    pi_write_wrapped(stdout, line.text, NAME_WIDTH, style.width);
}

static void print_with_fault(const struct listing *listing, const char *fault,
                             struct pi_style style)
{
    if (fault) {
        struct pi_line line = {0};
        pi_line_add(&line, "The following are not available: %s", fault);
        pi_write_warning(stdout, style, line.text);
    }
    for (size_t i = 0; i < listing->entries.count; i++)
        if (pi_text_compare(listing->entries.items[i].fault, fault) == 0)
            print_entry(&listing->entries.items[i], style);
}

/* What works comes first, and the rest under their reasons. */
static void print_section(const struct section *section, const struct listing *listing)
{
    struct pi_style style = pi_choose_style(listing->arguments, stdout);
    pi_set_ink(stdout, style, PI_BOLD);
    fputs(section->heading, stdout);
    pi_set_ink(stdout, style, PI_PLAIN);
    putchar('\n');
    print_with_fault(listing, NULL, style);
    const struct entry *entries = listing->entries.items;
    for (size_t i = 0; i < listing->entries.count; i++) {
        size_t first = 0;
        while (pi_text_compare(entries[first].fault, entries[i].fault) != 0)
            first++;
        if (entries[i].fault && first == i)
            print_with_fault(listing, entries[i].fault, style);
    }
}

static void put_section(const struct section *section, const struct listing *listing,
                        struct pi_json_writer *json)
{
    pi_json_open(json, section->name, '[');
    for (size_t i = 0; i < listing->entries.count; i++) {
        const struct entry *entry = &listing->entries.items[i];
        pi_json_open(json, NULL, '{');
        pi_json_put_string(json, "name", entry->name);
        pi_json_put_string(json, "description", entry->description);
        pi_json_put_boolean(json, "available", !entry->fault);
        pi_json_put_string(json, "reason", entry->fault);
        for (size_t n = 0; entry->details[n].key; n++)
            pi_json_put_string(json, entry->details[n].key, entry->details[n].text);
        pi_json_close(json, '}');
    }
    pi_json_close(json, ']');
}

static struct pi_error *choose_sections(const struct pi_arguments *arguments, bool *chosen)
{
    for (size_t n = 0; n < PI_COUNT(sections); n++)
        chosen[n] = arguments->path_count == 0;
    for (size_t i = 0; i < arguments->path_count; i++) {
        struct pi_line names = {0};
        size_t n = 0;
        for (; n < PI_COUNT(sections) && strcmp(sections[n].name, arguments->paths[i]) != 0; n++)
            pi_line_join(&names, ", ", "%s", sections[n].name);
        if (n == PI_COUNT(sections))
            return pi_error_create(PI_ERROR_ARGUMENT, "--match searches them all for a word",
                                   "'%s' is none of %s", arguments->paths[i], names.text);
        chosen[n] = true;
    }
    return NULL;
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    bool chosen[PI_COUNT(sections)];
    struct pi_error *error = choose_sections(arguments, chosen);
    const char *sysroot = pi_option_value(arguments, "sysroot");
    if (error || (sysroot && (error = pi_set_machine_root(sysroot))))
        return error;
    bool as_json = pi_option_value(arguments, "json");
    struct pi_json_writer json = {.stream = stdout};
    if (as_json) {
        pi_json_open(&json, NULL, '{');
        pi_json_put_integer(&json, "schema", PI_SCHEMA);
    }
    size_t total = 0;
    for (size_t i = 0; !error && i < PI_COUNT(sections); i++) {
        struct listing listing = {.arguments = arguments};
        if (chosen[i])
            sections[i].list(&listing);
        if (chosen[i] && as_json) {
            put_section(&sections[i], &listing, &json);
        } else if (listing.entries.count > 0) {
            fputs(total > 0 ? "\n" : "", stdout);
            print_section(&sections[i], &listing);
        }
        total += listing.entries.count;
        error = pi_error_unless_allocated(!listing.lacks_memory);
        free(listing.entries.items);
        pi_arena_deinit(&listing.arena);
    }
    if (as_json)
        pi_json_close(&json, '}');
    else if (total == 0)
        puts("Nothing matches.");
    return error;
}

static const struct pi_option options[] = {
    {"json", NULL, "write JSON"},
    {"match", "TEXT", "only what has this in its name or description"},
    {"native", NULL, "add every event that libpfm knows of this CPU"},
    {"sysroot", "DIR", "look for energy, network and GPUs in the sys/ and proc/ in DIR"},
    {0},
};

const struct pi_command pi_command_avail = {
    .name = "avail",
    .purpose = "list what can be measured here, and why the rest cannot",
    .examples = "  profileinsight avail\n"
                "  profileinsight avail counters --native --match cache\n",
    .operands = "[components|counters|forwarders|connectors|settings]...",
    .option_lists = {options},
    .run = run,
};
