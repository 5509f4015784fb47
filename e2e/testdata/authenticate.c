/*
 * Usage: authenticate CONFDIR SERVICE USER PASSWORD COUNT
 *
 * Authenticates COUNT times, and prints the nanoseconds that each pam_authenticate took.
 */
#include <security/pam_appl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int converse(int count, const struct pam_message **messages, struct pam_response **responses, void *password)
{
	if (count != 1 || messages[0]->msg_style != PAM_PROMPT_ECHO_OFF || (*responses = calloc(1, sizeof **responses)) == NULL)
		return PAM_CONV_ERR;
	(*responses)->resp = strdup(password);
	return PAM_SUCCESS;
}

static long long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(int argc, char **argv)
{
	if (argc != 6)
		return EXIT_FAILURE;
	const struct pam_conv conversation = {.conv = converse, .appdata_ptr = argv[4]};

	for (int left = atoi(argv[5]); left > 0; left--) {
		pam_handle_t *pamh = NULL;
		int code = pam_start_confdir(argv[2], argv[3], &conversation, argv[1], &pamh);
		long long began = now();

		if (code != PAM_SUCCESS || (code = pam_authenticate(pamh, 0)) != PAM_SUCCESS) {
			fprintf(stderr, "%s\n", pam_strerror(pamh, code));
			return EXIT_FAILURE;
		}
		printf("%lld\n", now() - began);
		pam_end(pamh, code);
	}
	return EXIT_SUCCESS;
}
