#include "measure/selection.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "measure/registry.h"
#include "measure/settings.h"

#define MOST_UNAVAILABLE 32
#define MOST_RULES 64

struct rule {
    const char *pattern;
    uint64_t components;
};

static const struct pi_component *chosen[PI_MOST_COMPONENTS];
static size_t chosen_count;
static uint64_t selected;
static struct rule rules[MOST_RULES];
static size_t rule_count;
static char *rule_text; /* Holds the patterns. */
static struct pi_unavailable unavailable[MOST_UNAVAILABLE];
static size_t unavailable_count;

const struct pi_component *pi_chosen_component(uint64_t id)
{
    return chosen[id];
}

const struct pi_unavailable *pi_unavailable_at(size_t index)
{
    return index < PI_LOAD(unavailable_count) ? &unavailable[index] : NULL;
}

struct pi_error *pi_note_unavailable(const char *name, const char *reason)
{
    struct pi_unavailable note;
    snprintf(note.name, sizeof note.name, "%s", name);
    snprintf(note.reason, sizeof note.reason, "%s", reason);
    pi_lock();
    size_t index = 0;
    while (index < unavailable_count && strcmp(unavailable[index].name, note.name) != 0)
        index++;
    if (index == unavailable_count && index < MOST_UNAVAILABLE) {
        unavailable[index] = note;
        PI_STORE(unavailable_count, index + 1);
    }
    pi_unlock();
    return pi_error_unavailable(name, reason);
}

/* The id that it has, or else the next free one. */
static size_t id_of(const struct pi_component *component)
{
    size_t id = 0;
    for (size_t count = PI_LOAD(chosen_count); id < count && chosen[id] != component;)
        id++;
    return id;
}

static struct pi_error *choose(const char *name, uint64_t *set)
{
    const struct pi_component *component = pi_component_find(name);
    if (component == &pi_component_wall)
        return NULL;
    size_t id = id_of(component);
    if (id >= PI_LOAD(chosen_count) || chosen[id] != component) {
        const char *reason = pi_component_why_unavailable(component);
        if (reason)
            return pi_note_unavailable(name, reason);
        pi_lock();
        id = id_of(component);
        if (id == chosen_count && id < PI_MOST_COMPONENTS) {
            chosen[id] = component;
            PI_STORE(chosen_count, id + 1);
        }
        pi_unlock();
    }
    if (id == PI_MOST_COMPONENTS)
        return pi_note_unavailable(name, "64 other components are in use");
    *set |= UINT64_C(1) << id;
    return NULL;
}

/* With no `first_error`, each error becomes a warning. */
static uint64_t choose_listed(const char *list, struct pi_error **first_error)
{
    uint64_t set = 0;
    size_t length = 0;
    for (const char *word; list && (word = pi_next_word(&list, &length));) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)pi_min_size(length, sizeof name - 1), word);
        struct pi_error *error = choose(name, &set);
        if (!first_error)
            pi_warn_of_error(error);
        else if (!*first_error)
            *first_error = error;
        else
            pi_error_destroy(error);
    }
    return set;
}

static void select_for_all(uint64_t set)
{
    pi_lock();
    PI_STORE(selected, set);
    pi_set_detour(PI_DETOUR_COMPONENTS, set != 0);
    pi_unlock();
}

static void add_rule(char *text)
{
    char *list = strchr(text, '=');
    if (!list || rule_count == MOST_RULES) {
        pi_warn("PROFILEINSIGHT_REGION_COMPONENTS takes up to %d rules of the form "
                "REGION=COMPONENT,... with semicolons between them; one is ignored.",
                MOST_RULES);
        return;
    }
    *list++ = '\0';
    rules[rule_count] = (struct rule){text + strspn(text, " "), choose_listed(list, NULL)};
    PI_STORE(rule_count, rule_count + 1);
}

void pi_selection_load(void)
{
    select_for_all(choose_listed(pi_setting_get("COMPONENTS"), NULL));
    const char *setting = pi_setting_get("REGION_COMPONENTS");
    char *rest = rule_text = *setting ? strdup(setting) : NULL;
    for (char *text; (text = strsep(&rest, ";"));)
        if (*text)
            add_rule(text);
}

uint64_t pi_components_in_force(const struct pi_thread *thread)
{
    size_t count = pi_min_size(thread->push_count, PI_MOST_PUSHES);
    return count > 0 ? thread->pushed[count - 1] : PI_LOAD(selected);
}

uint64_t pi_components_of_region(const char *name)
{
    uint64_t set = 0;
    for (size_t i = 0, count = PI_LOAD(rule_count); i < count; i++)
        if (strcmp(rules[i].pattern, name) == 0 || fnmatch(rules[i].pattern, name, 0) == 0)
            set |= rules[i].components;
    return set;
}

uint64_t pi_components_listed(struct pi_thread *thread, const char *list)
{
    struct pi_node *known = pi_find_node(thread, thread->root, PI_NODE_LIST, list);
    if (!known)
        return choose_listed(list, NULL);
    if (known->state == PI_NODE_MUTED)
        known->components = choose_listed(list, NULL);
    known->state = PI_NODE_PLAIN;
    return known->components;
}

struct pi_error *pi_components_select(const char *components)
{
    struct pi_error *error = NULL;
    bool has_entered = pi_measure_enter();
    if (has_entered ? pi_toolkit_start() : pi_measure_is_on())
        select_for_all(choose_listed(components, &error));
    if (has_entered)
        pi_measure_leave();
    return error;
}

struct pi_error *pi_components_push(const char *components)
{
    struct pi_error *error = NULL;
    struct pi_thread *thread = pi_thread_enter();
    if (!thread)
        return NULL;
    if (thread->push_count < PI_MOST_PUSHES)
        thread->pushed[thread->push_count] = choose_listed(components, &error);
    else
        error = pi_error_create(PI_ERROR_LIMIT, NULL, "components are pushed %d deep already",
                                PI_MOST_PUSHES);
    thread->push_count++;
    thread->detours |= PI_DETOUR_COMPONENTS;
    pi_thread_leave();
    return error;
}

void pi_components_pop(void)
{
    struct pi_thread *thread = pi_thread_enter();
    if (!thread)
        return;
    if (thread->push_count > 0 && --thread->push_count == 0)
        thread->detours &= ~(unsigned)PI_DETOUR_COMPONENTS;
    pi_thread_leave();
}
