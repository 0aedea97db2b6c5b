/* Attaching the toolkit's connectors to a command, by its environment. Loads none of them. */
#ifndef PI_RECORD_CONNECTORS_H
#define PI_RECORD_CONNECTORS_H

#include "base/error.h"
#include "record/launch.h"

/* To add one: its library in src/measure/connectors, a row in connectors.c, and docs/connectors.md.
 */
struct pi_connector {
    const char *name;
    const char *purpose;
    const char *library;      /* The name of a file in our folder of libraries. */
    const char *variables[3]; /* Those that get its path. They end with NULL. */
    /* For one that is written "name:WORD": what the word is, and the variable that lists them. */
    const char *argument;
    const char *argument_variable;
    bool needs_libomp;
};

/* NULL past the last. */
const struct pi_connector *pi_connector_at(size_t index);

/* NULL if it can be attached here. The text is static. */
const char *pi_connector_why_unavailable(const struct pi_connector *connector);

/*
 * Add those of a list, such as "mpi,function:fsync", to the launch's environment. A name that is
 * not known is a PI_ERROR_ARGUMENT. One that is not available is a PI_ERROR_IO, which names the
 * first; the others are attached all the same, so that the command can still run.
 */
struct pi_error *pi_connectors_attach(struct pi_launch *launch, const char *names);

#endif
