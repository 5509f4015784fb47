#include "wire.h"

#include <string.h>

static void put_header(struct wire_frame *frame, enum wire_type type, size_t body)
{
	frame->bytes[0] = WIRE_VERSION;
	frame->bytes[1] = (uint8_t)type;
	frame->bytes[2] = (uint8_t)(body >> 8);
	frame->bytes[3] = (uint8_t)body;
	frame->size = WIRE_HEADER + body;
}

bool wire_begin(struct wire_frame *frame, uint32_t caller_uid, const char *service, const char *user,
		const char *remote_host, const char *tty)
{
	const char *fields[] = {service, user, remote_host, tty};
	uint8_t *body = frame->bytes + WIRE_HEADER;
	size_t size = 0;

	for (int shift = 24; shift >= 0; shift -= 8)
		body[size++] = (uint8_t)(caller_uid >> shift);
	for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
		const char *field = fields[i] ? fields[i] : "";
		size_t length = strlen(field);

		if (length > WIRE_MAX_FIELD)
			return false;
		body[size++] = (uint8_t)length;
		memcpy(body + size, field, length);
		size += length;
	}
	put_header(frame, WIRE_BEGIN, size);
	return true;
}

bool wire_answer(struct wire_frame *frame, const char *text)
{
	size_t length = strlen(text);

	if (length > WIRE_MAX_TEXT)
		return false;
	memcpy(frame->bytes + WIRE_HEADER, text, length);
	put_header(frame, WIRE_ANSWER, length);
	return true;
}

size_t wire_reply_size(const uint8_t header[WIRE_HEADER])
{
	size_t body = (size_t)header[2] << 8 | header[3];

	if (header[0] != WIRE_VERSION)
		return 0;
	switch (header[1]) {
	case WIRE_PROMPT:
		return body > 0 && body <= WIRE_MAX_TEXT ? WIRE_HEADER + body : 0;
	case WIRE_ALLOW:
	case WIRE_DENY:
	case WIRE_NO_FACTOR:
	case WIRE_IGNORE:
	case WIRE_UNAVAILABLE:
		return body == 0 ? WIRE_HEADER : 0;
	default:
		return 0;
	}
}

enum wire_type wire_parse_reply(const uint8_t *bytes, size_t size, char prompt[WIRE_MAX_TEXT + 1])
{
	if (size < WIRE_HEADER || wire_reply_size(bytes) != size)
		return WIRE_MALFORMED;
	for (size_t i = WIRE_HEADER; i < size; i++)
		if (bytes[i] != '\n' && (bytes[i] < ' ' || bytes[i] > '~'))
			return WIRE_MALFORMED;
	memcpy(prompt, bytes + WIRE_HEADER, size - WIRE_HEADER);
	prompt[size - WIRE_HEADER] = '\0';
	return (enum wire_type)bytes[1];
}
