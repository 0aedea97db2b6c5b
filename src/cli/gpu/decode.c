/* `gpu decode`: a gpu_metrics file, raw. */
#include <errno.h>
#include <inttypes.h>

#include "cli/gpu/commands.h"
#include "gpu/amd/table.h"

#define NAME_WIDTH 46

static const struct pi_option options[] = {{"json", NULL, "print JSON"}, {0}};

/* Not as a pi_source, which would take some headers for UTF-16. */
static struct pi_error *load(const char *path, struct pi_amd_table *table)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    size_t size = file ? fread(table->bytes, 1, sizeof table->bytes, file) : 0;
    struct pi_error *error =
        file && !ferror(file)
            ? pi_amd_decode_or_explain(table, size)
            : pi_error_create(PI_ERROR_IO, NULL, "cannot read it: %s", strerror(errno));
    if (file && file != stdin)
        fclose(file);
    return pi_error_in_file(error, path);
}

static void print_values(const struct pi_amd_table *table, enum pi_amd_field field,
                         size_t partition, bool is_json)
{
    const struct pi_amd_place *place = &table->places[field];
    bool has_brackets = is_json && place->count > 1;
    fputs(has_brackets ? "[" : "", stdout);
    for (size_t i = 0; i < place->count; i++) {
        uint64_t raw;
        fputs(i == 0 ? "" : is_json ? ", " : " ", stdout);
        if (!pi_amd_raw(table, field, partition, i, &raw))
            fputs(is_json ? "null" : "-", stdout);
        else if (place->is_signed)
            printf("%" PRId64, (int64_t)raw);
        else
            printf("%" PRIu64, raw);
    }
    fputs(has_brackets ? "]" : "", stdout);
}

/* Those of one partition in `xcp_stats`, or with SIZE_MAX all the others. */
static void print_fields(const struct pi_amd_table *table, size_t partition, bool is_json)
{
    bool is_nested = partition != SIZE_MAX;
    const char *separator = "";
    for (size_t i = 0; i < table->field_count; i++) {
        enum pi_amd_field field = table->order[i];
        if ((table->places[field].stride > 0) != is_nested)
            continue;
        if (is_json) {
            printf("%s\n%*s\"%s\": ", separator, is_nested ? 8 : 4, "", pi_amd_field_name(field));
        } else {
            int used = is_nested ? printf("xcp_stats[%zu].", partition) : 0;
            printf("%-*s ", NAME_WIDTH - used, pi_amd_field_name(field));
        }
        print_values(table, field, is_nested ? partition : 0, is_json);
        fputs(is_json ? "" : "\n", stdout);
        separator = ",";
    }
}

/* Not through the JSON writer, whose integers are signed and whose arrays take a line a value. */
static void print(const struct pi_amd_table *table, bool is_json)
{
    printf(is_json ? "{\n  \"schema\": 1,\n  \"version\": \"%s%d.%d\",\n" : "Version %s%d.%d\n",
           table->is_partition ? "xcp-" : "", table->major, table->minor);
    if (is_json)
        printf("  \"skipped_entries\": %zu,\n  \"fields\": {", table->skipped);
    print_fields(table, SIZE_MAX, is_json);
    bool has_partitions = table->places[PI_AMD_gfx_busy_inst].stride > 0;
    for (size_t i = 0; has_partitions && i < PI_AMD_MOST_PARTITIONS; i++) {
        if (is_json)
            fputs(i == 0 ? ",\n    \"xcp_stats\": [\n      {" : "\n      },\n      {", stdout);
        print_fields(table, i, is_json);
    }
    if (is_json)
        printf("%s\n  }\n}\n", has_partitions ? "\n      }\n    ]" : "");
    else if (table->skipped > 0)
        printf("Entries that this release does not know: %zu\n", table->skipped);
}

static struct pi_error *run(const struct pi_arguments *arguments)
{
    if (arguments->path_count != 1)
        return pi_error_create(PI_ERROR_ARGUMENT, "/sys/class/drm/card0/device/gpu_metrics is one",
                               "give one file to decode");
    struct pi_amd_table table = {0};
    struct pi_error *error = load(arguments->paths[0], &table);
    if (!error)
        print(&table, pi_option_value(arguments, "json"));
    return error;
}

const struct pi_command pi_command_gpu_decode = {
    .name = "gpu decode",
    .purpose = "print the raw fields of AMD's gpu_metrics file",
    .examples =
        "  profileinsight gpu decode /sys/class/drm/card0/device/gpu_metrics\n"
        "  ssh node7 cat /sys/class/drm/card1/device/gpu_metrics | profileinsight gpu decode -\n",
    .operands = "FILE",
    .option_lists = {options},
    .run = run,
};
