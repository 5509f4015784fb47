/*
 * Runs pam/module/wire.c for the tests, which build it with ASan and UBSan. It reads inputs, each
 * after its two-byte length, and for each writes five results in the same form: the input parsed
 * as a reply (type, then prompt) without and with drawing, encoded as an answer, encoded as all
 * five strings of a begin, and encoded as the last of them, after the longest of the others.
 */
#include "../module/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void put(const void *bytes, size_t size)
{
	putchar((int)(size >> 8));
	putchar((int)(size & 0xff));
	fwrite(bytes, 1, size, stdout);
}

int main(void)
{
	char longest[WIRE_MAX_FIELD + 1] = {0};

	memset(longest, 'x', WIRE_MAX_FIELD);
	for (uint8_t length[2]; fread(length, 1, 2, stdin) == 2; fflush(stdout)) {
		/* Each buffer has its exact size, so that one byte too many is caught. */
		size_t size = (size_t)length[0] << 8 | length[1];
		uint8_t *input = malloc(size);
		char *reply = calloc(1, 1 + WIRE_MAX_PROMPT + 1);
		char *text = calloc(1, size + 1);
		struct wire_frame frame;

		if (input == NULL || reply == NULL || text == NULL || fread(input, 1, size, stdin) != size)
			abort();
		memcpy(text, input, size);

		for (int draw = 0; draw < 2; draw++) {
			reply[0] = (char)wire_parse_reply(input, size, draw, reply + 1);
			put(reply, strlen(reply));
		}
		put(frame.bytes, wire_answer(&frame, text) ? frame.size : 0);
		put(frame.bytes, wire_begin(&frame, 0x01020304, text, text, text, text, text) ? frame.size : 0);
		put(frame.bytes, wire_begin(&frame, 0, longest, longest, longest, longest, text) ? frame.size : 0);
		free(input);
		free(reply);
		free(text);
	}
	return EXIT_SUCCESS;
}
