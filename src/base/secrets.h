/* Recognising credentials, so that a profile's owner can be warned and nothing repeats them. */
#ifndef PI_BASE_SECRETS_H
#define PI_BASE_SECRETS_H

#include "base/common.h"

/* Whether the text holds a well-known kind of token, or sets a name such as API_KEY. */
bool pi_holds_secret(const char *text, const char *end);

/* The first token of a well-known kind, or NULL. */
const char *pi_find_token(const char *text, const char *end, size_t *length);

#endif
