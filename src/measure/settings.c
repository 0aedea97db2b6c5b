#include "measure/settings.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "measure/process.h"

#define PREFIX "PROFILEINSIGHT_"
#define TIMELINE_FOLDER "profileinsight-results"

/* Values with '|' are a choice of one, and with ',' of several. docs/toolkit.md lists each row. */
static const struct pi_setting settings[] = {
    {PREFIX "ENABLED", "0|1", "1", "0 switches the toolkit off"},
    {PREFIX "START_PAUSED", "0|1", "0", "1 records nothing until pi_measure_resume()"},
    {PREFIX "COMPONENTS", "list", "", "What to measure in every region, besides wall time"},
    {PREFIX "REGION_COMPONENTS", "list", "",
     "More components for some regions: solve=cpu,cpu_use;load*=disk_read"},
    {PREFIX "MODE", "tree|flat|timeline", "tree",
     "A row for each call path; for each name; or the tree and a trace of every call"},
    {PREFIX "THREADS", "merged|separate", "merged", "Whether each thread gets a tree of its own"},
    {PREFIX "REPORT", "stderr|stdout|off", "stderr", "Where the report goes at exit"},
    {PREFIX "OUTPUT", "folder", "", "Where each process writes its result files"},
    {PREFIX "FORMATS", "text,json,trace", "text,json,trace", "Which files are written"},
    {PREFIX "SNAPSHOT_SECONDS", "number", "60",
     "The longest time between two writes of the files; 0 writes them only at exit"},
    {PREFIX "SNAPSHOT_SIGNALS", "USR1,USR2,TERM,INT,HUP,XCPU", "",
     "Signals on which the files are written"},
    {PREFIX "MAX_DEPTH", "number", "128", "Regions nested deeper are dropped and counted"},
    {PREFIX "MAX_MEMORY_MB", "number", "32",
     "For the trees of one process. New regions past it are dropped and counted"},
    {PREFIX "MAX_CALLS", "number", "500000",
     "For the timeline of one process. Later calls are only in the tree"},
    {PREFIX "FORWARD", "list", "", "Other tools that are told of each region"},
    {PREFIX "FUNCTIONS", "list", "", "What the function connector measures: fsync,cublas*"},
    {PREFIX "THROTTLE_CALLS", "number", "10000",
     "An instrumented function is dropped after so many short calls; 0 for never"},
    {PREFIX "THROTTLE_US", "number", "10", "Calls are short if their mean is under this"},
    {PREFIX "KOKKOS_FENCE", "0|1", "1", "1 has Kokkos wait for each kernel, so that it is timed"},
    {PREFIX "MPI_WAIT", "number", "60",
     "Seconds to wait for other ranks' results in MPI_Finalize; 0 merges nothing"},
    {PREFIX "SYSROOT", "folder", "",
     "Read energy, network and GPUs from the sys/ and proc/ captured in this folder"},
    {PREFIX "GPUS", "list", "",
     "The GPUs that components measure, by the ids of `gpu list`; otherwise all that are visible"},
};

struct pi_options pi_options;
static const char *fixed[PI_COUNT(settings)]; /* Never freed: pi_setting_get() has lent them. */
static bool is_loaded;

const char *pi_next_word(const char **list, size_t *length)
{
    const char *word = *list + strspn(*list, ", \t");
    *length = strcspn(word, ", \t");
    *list = word + *length;
    return *length > 0 ? word : NULL;
}

/* Where the word stands among choices that '|' or ',' divide, in any case; or NULL. */
static const char *find_choice(const char *choices, const char *word, size_t length)
{
    while (*choices) {
        size_t choice_length = strcspn(choices, "|, \t");
        if (choice_length == length && strncasecmp(choices, word, length) == 0)
            return choices;
        choices += choice_length + (choices[choice_length] != '\0');
    }
    return NULL;
}

bool pi_list_has(const char *list, const char *word)
{
    return find_choice(list, word, strlen(word));
}

/* Digits with an optional point, whatever the locale. Negative if it is anything else. */
static double parse_number(const char *text)
{
    double value = 0, place = 1;
    bool has_digits = false;
    for (; pi_is_digit(*text) && value < 1e15; text++, has_digits = true)
        value = 10 * value + (*text - '0');
    if (*text == '.')
        for (text++; pi_is_digit(*text); text++, has_digits = true)
            value += (*text - '0') * (place /= 10);
    return has_digits && !*text ? value : -1;
}

/* The value to use, or NULL if the setting does not take it. */
static const char *checked(const struct pi_setting *setting, const char *value)
{
    size_t length = 0;
    if (!*value)
        return setting->default_value;
    if (strcmp(setting->values, "0|1") == 0)
        return pi_list_has("1,on,true,yes", value)    ? "1"
               : pi_list_has("0,off,false,no", value) ? "0"
                                                      : NULL;
    if (strcmp(setting->values, "number") == 0)
        return parse_number(value) >= 0 ? value : NULL;
    if (strchr(setting->values, '|'))
        return pi_list_has(setting->values, value) ? value : NULL;
    if (strchr(setting->values, ','))
        for (const char *rest = value, *word; (word = pi_next_word(&rest, &length));)
            if (!find_choice(setting->values, word, length))
                return NULL;
    return value;
}

static const char *values_in_words(const struct pi_setting *setting)
{
    return strcmp(setting->values, "number") == 0 ? "a number, 0 or more" : setting->values;
}

static size_t find_setting(const char *name)
{
    size_t skipped = name && pi_starts_with(name, PREFIX) ? 0 : strlen(PREFIX);
    size_t index = 0;
    while (index < PI_COUNT(settings) && pi_text_compare(settings[index].name + skipped, name) != 0)
        index++;
    return index;
}

static const char *from_environment(const struct pi_setting *setting)
{
    const char *value = secure_getenv(setting->name);
    return checked(setting, value ? value : "");
}

const struct pi_setting *pi_setting_at(size_t index)
{
    return index < PI_COUNT(settings) ? &settings[index] : NULL;
}

const char *pi_setting_get(const char *name)
{
    size_t index = find_setting(name);
    if (index == PI_COUNT(settings))
        return NULL;
    const char *value = PI_LOAD(fixed[index]);
    if (!value)
        value = from_environment(&settings[index]);
    return value ? value : settings[index].default_value;
}

struct pi_error *pi_setting_set(const char *name, const char *value)
{
    size_t index = find_setting(name);
    if (index == PI_COUNT(settings))
        return pi_error_create(PI_ERROR_ARGUMENT, "`profileinsight avail` lists the settings",
                               "there is no setting '%s'", name ? name : "");
    const struct pi_setting *setting = &settings[index];
    if (PI_LOAD(is_loaded) && index != find_setting("REPORT"))
        return pi_error_create(PI_ERROR_ARGUMENT, "set it before the first region",
                               "%s cannot change once measuring has begun", setting->name);
    value = checked(setting, value ? value : "");
    if (!value)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "%s takes %s", setting->name,
                               values_in_words(setting));
    /* A wrapper of malloc() would otherwise start the toolkit just before the value is set. */
    bool has_entered = pi_measure_enter();
    const char *copy = strdup(value);
    if (copy)
        PI_STORE(fixed[index], copy);
    if (has_entered)
        pi_measure_leave();
    return pi_error_unless_allocated(copy);
}

static void fix_setting(size_t index)
{
    const struct pi_setting *setting = &settings[index];
    if (PI_LOAD(fixed[index]))
        return;
    const char *value = from_environment(setting);
    if (!value)
        pi_warn("%s takes %s, so its value is ignored.", setting->name, values_in_words(setting));
    value = value && value != setting->default_value ? strdup(value) : NULL;
    PI_STORE(fixed[index], value ? value : setting->default_value);
}

static bool is_set_to(const char *name, const char *choice)
{
    return strcasecmp(pi_setting_get(name), choice) == 0;
}

static double number(const char *name, double most)
{
    return pi_at_most(parse_number(pi_setting_get(name)), most);
}

/* The job may change its directory later. */
static const char *absolute(const char *folder)
{
    char directory[PATH_MAX];
    char *path = NULL;
    if (folder[0] == '/' || !getcwd(directory, sizeof directory))
        return folder;
    return asprintf(&path, "%s/%s", directory, folder) < 0 ? folder : path;
}

void pi_settings_load(void)
{
    PI_STORE(is_loaded, true);
    if (is_set_to("ENABLED", "0"))
        return;
    for (size_t i = 0; i < PI_COUNT(settings); i++)
        fix_setting(i);
    const char *folder = pi_setting_get("OUTPUT");
    if (!*folder && is_set_to("MODE", "timeline"))
        folder = TIMELINE_FOLDER;
    pi_options = (struct pi_options){
        .is_enabled = true,
        .starts_paused = is_set_to("START_PAUSED", "1"),
        .keeps_timeline = is_set_to("MODE", "timeline"),
        .result_flags = (is_set_to("MODE", "flat") ? PI_RESULTS_FLAT : 0) |
                        (is_set_to("THREADS", "separate") ? PI_RESULTS_BY_THREAD : 0),
        .folder = *folder ? absolute(folder) : NULL,
        .snapshot_ns = (int64_t)(number("SNAPSHOT_SECONDS", 1e9) * (double)PI_SECOND),
        .max_depth = (int)number("MAX_DEPTH", 10000),
        .max_memory = (size_t)(number("MAX_MEMORY_MB", 1e5) * (double)PI_MIB),
        .max_calls = (uint64_t)number("MAX_CALLS", 1e12),
    };
}
