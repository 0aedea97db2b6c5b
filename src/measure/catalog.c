/* Components by name: built in, registered by the user, or made from the name. */
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "measure/registry.h"
#include "measure/selection.h"

#define MOST_IN_LIST 256

struct list {
    const struct pi_component *items[MOST_IN_LIST];
    size_t count;
};

static struct list registered, made;

static bool is_called(const struct pi_component *component, const char *name)
{
    return strcasecmp(component->name, name) == 0 ||
           (component->alias && strcasecmp(component->alias, name) == 0);
}

static const struct pi_component *find_in(struct list *list, const char *name)
{
    for (size_t i = 0, count = PI_LOAD(list->count); i < count; i++)
        if (is_called(list->items[i], name))
            return list->items[i];
    return NULL;
}

/* Returns the list's component of that name, or NULL if there is no room. */
static const struct pi_component *add_to(struct list *list, const struct pi_component *component)
{
    pi_lock();
    const struct pi_component *found = find_in(list, component->name);
    if (!found && list->count < MOST_IN_LIST) {
        found = list->items[list->count] = component;
        PI_STORE(list->count, list->count + 1);
    }
    pi_unlock();
    return found;
}

const struct pi_component *pi_component_at(size_t index)
{
    const struct pi_component *builtin = pi_builtin_component(index);
    if (builtin)
        return builtin;
    size_t builtin_count = 0;
    while (pi_builtin_component(builtin_count))
        builtin_count++;
    index -= builtin_count;
    return index < PI_LOAD(registered.count) ? registered.items[index] : NULL;
}

static const struct pi_component *find_listed(const char *name)
{
    const struct pi_component *component = NULL;
    for (size_t i = 0; (component = pi_builtin_component(i)); i++)
        if (is_called(component, name))
            return component;
    return find_in(&registered, name);
}

const struct pi_component *pi_component_find(const char *name)
{
    if (!name)
        return NULL;
    const struct pi_component *component = find_listed(name);
    if (!component)
        component = find_in(&made, name);
    if (!component && PI_LOAD(made.count) < MOST_IN_LIST && (component = pi_make_component(name)))
        component = add_to(&made, component);
    return component;
}

static const char *fault_of(const struct pi_component *component)
{
    if (!component || component->size < sizeof *component)
        return "a component's size must be sizeof(struct pi_component)";
    if (!component->name || !*component->name || strpbrk(component->name, ",; \t") ||
        strlen(component->name) >= sizeof((struct pi_unavailable){0}).name)
        return "a component needs a name of at most 63 bytes, without commas, semicolons or spaces";
    if (!component->stop && (!component->read || component->start || component->collect))
        return "a component needs either read() alone, or stop()";
    if (component->kind > PI_COMPONENT_RATIO)
        return "a component's kind is not known";
    return NULL;
}

struct pi_error *pi_component_register(const struct pi_component *component)
{
    const char *fault = fault_of(component);
    if (fault)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "%s", fault);
    const struct pi_component *found = find_listed(component->name);
    if (!found && !(found = add_to(&registered, component)))
        return pi_error_create(PI_ERROR_LIMIT, NULL, "%d components are registered already",
                               MOST_IN_LIST);
    if (found != component)
        return pi_error_create(PI_ERROR_ARGUMENT, "choose another name",
                               "there is a component '%s' already", component->name);
    return NULL;
}

const char *pi_component_why_unavailable(const struct pi_component *component)
{
    if (!component)
        return "there is no such component";
    return component->why_unavailable ? component->why_unavailable(component) : NULL;
}

struct pi_error *pi_error_unavailable(const char *name, const char *reason)
{
    return pi_error_create(PI_ERROR_ARGUMENT, "see `profileinsight avail`",
                           "'%s' cannot be measured: %s", name, reason);
}
