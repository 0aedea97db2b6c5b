/* What the commands that print once, as text, JSON or CSV, share. */
#include <unistd.h>

#include "cli/gpu/commands.h"

/* Wide enough that grep finds whole names. */
#define PIPED_WIDTH 240

const struct pi_option pi_gpu_output_options[] = {
    {"json", NULL, "print JSON"},
    {"csv", NULL, "print CSV"},
    {0},
};

struct pi_error *pi_gpu_report(const struct pi_arguments *arguments,
                               struct pi_error *(*print)(const struct pi_arguments *arguments,
                                                         const struct pi_gpu_selection *selection))
{
    bool is_json = pi_option_value(arguments, "json");
    bool is_csv = pi_option_value(arguments, "csv");
    if (is_json && is_csv)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "give --json or --csv, not both");
    struct pi_gpu_selection selection;
    struct pi_error *error = pi_select_gpus(arguments, false, &selection);
    if (!error && selection.devices.count == 0) {
        fputs("No AMD or NVIDIA GPU was found.\n", is_json || is_csv ? stderr : stdout);
        fflush(stdout);
        fprintf(stderr, "Try: %s\n", pi_hint_at_gpus(arguments));
    }
    if (!error && (selection.devices.count > 0 || is_json || is_csv))
        error = print(arguments, &selection);
    pi_release_gpus(&selection);
    return error;
}

struct pi_json_writer pi_gpu_begin_json(void)
{
    struct pi_json_writer json = {.stream = stdout};
    pi_json_open(&json, NULL, '{');
    pi_json_put_integer(&json, "schema", PI_SCHEMA);
    return json;
}

void pi_gpu_print_table(const struct pi_arguments *arguments, const struct pi_table *table)
{
    struct pi_style style = pi_choose_style(arguments, stdout);
    style.width = isatty(STDOUT_FILENO) ? style.width : PIPED_WIDTH;
    pi_table_write_text(table, style, stdout);
}

void pi_record_text(struct pi_gpu_record *record, const char *key, const char *text)
{
    pi_record_number(record, key, NAN);
    record->fields[record->count - 1].text = text;
}

void pi_record_number(struct pi_gpu_record *record, const char *key, double number)
{
    record->fields[record->count].key = key;
    record->fields[record->count].text = NULL;
    record->fields[record->count++].number = number;
}

void pi_record_id(struct pi_gpu_record *record, const char *key, int64_t id)
{
    pi_record_number(record, key, id < 0 ? NAN : (double)id);
}

void pi_record_put(const struct pi_gpu_record *record, struct pi_json_writer *json)
{
    for (size_t i = 0; i < record->count; i++)
        if (record->fields[i].text)
            pi_json_put_string(json, record->fields[i].key, record->fields[i].text);
        else
            pi_gpu_put_number(json, record->fields[i].key, record->fields[i].number);
}

void pi_record_write_csv(const struct pi_gpu_record *record, bool is_header)
{
    for (size_t i = 0; i < record->count; i++) {
        const char *text = is_header ? record->fields[i].key : record->fields[i].text;
        if (text)
            pi_write_csv_field(stdout, text);
        else
            fputs(pi_gpu_plain_number(record->fields[i].number).text, stdout);
        putchar(i + 1 < record->count ? ',' : '\n');
    }
}

bool pi_gpu_print_records(const struct pi_arguments *arguments, const char *key, size_t count,
                          void (*fill)(const void *context, size_t index,
                                       struct pi_gpu_record *record),
                          const void *context)
{
    struct pi_gpu_record record = {0};
    if (pi_option_value(arguments, "csv")) {
        fill(context, SIZE_MAX, &record);
        pi_record_write_csv(&record, true);
        for (size_t i = 0; i < count; i++) {
            record.count = 0;
            fill(context, i, &record);
            pi_record_write_csv(&record, false);
        }
        return true;
    }
    if (!pi_option_value(arguments, "json"))
        return false;
    struct pi_json_writer json = pi_gpu_begin_json();
    pi_json_open(&json, key, '[');
    for (size_t i = 0; i < count; i++) {
        record.count = 0;
        fill(context, i, &record);
        pi_json_open(&json, NULL, '{');
        pi_record_put(&record, &json);
        pi_json_close(&json, '}');
    }
    pi_json_close(&json, ']');
    pi_json_close(&json, '}');
    return true;
}
