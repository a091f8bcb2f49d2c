#include "remote/deploy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/embed.h"
#include "base/hash.h"
#include "base/text.h"
#include "remote/bundle.h"

EMBED_TEXT(deploy_script, "src/remote/deploy.sh");

#define GO_ON 1

struct deployment {
	struct ssh *ssh;
	const struct deploy_request *request;
	const struct deploy_user *user;
	struct bundle bundle;
	size_t sent_files;
	bool is_starting, by_sudo;
	char *cpu_id;
};

/* What deploy.sh can give up with. The rest of its line goes after the problem. */
static const struct {
	const char *word;
	const char *problem;
	const char *remedy;
} failures[] = {
	{ "foreign", "is not the kind of machine that this whystall is built for, but ",
	  "unpack whystall's tarball for that machine here, and give its folder to --collector" },
	{ "lacking", "lacks the command ", "install it there" },
	{ "homeless", "has no private folder that programs can run from",
	  "set XDG_CACHE_HOME there to a folder that is not noexec and that no one else can "
	  "write" },
	{ "unwritable", "could not store whystall in ",
	  "make room there, or set XDG_CACHE_HOME there" },
	{ "corrupt", "received files that fail their checksums, and has removed them",
	  "try again; if a login script there reads its input, have it do so only on a terminal" },
};

static void put_setting(FILE *out, const char *name, const char *value)
{
	char *quoted = text_shell_words((char *const[]){ (char *)value, NULL });

	fprintf(out, "%s=%s\n", name, quoted);
	free(quoted);
}

static void send_script(struct deployment *deployment)
{
	struct bundle *bundle = &deployment->bundle;
	const char *files = "";
	char *script;
	size_t size;
	FILE *out = alloc_check(open_memstream(&script, &size));

	array_each(file, &bundle->files)
		files = arena_printf(&bundle->strings, "%s %zu:%s", files, file->bytes, file->name);
	put_setting(out, "mark", SSH_MARK);
	put_setting(out, "version",
		    arena_printf(&bundle->strings, WHYSTALL_VERSION "-%016" PRIx64,
				 hash_bytes(bundle->checksums, strlen(bundle->checksums))));
	put_setting(out, "machine", bundle->machine);
	put_setting(out, "files", files);
	put_setting(out, "checksums", bundle->checksums);
	put_setting(out, "program", BUNDLE_PROGRAM);
	put_setting(out, "loader", bundle->loader);
	put_setting(out, "elevate", deployment->request->sudo ? "sudo" : "");
	fputs(deploy_script, out);
	fclose(out);
	ssh_send(deployment->ssh, script, size);
	free(script);
}

static int send_file(struct deployment *deployment, struct error *err)
{
	if (deployment->sent_files == deployment->bundle.files.count)
		return error_set(err, EPROTO, "%s asks for more files than there are",
				 deployment->request->host);

	const struct bundled *file = &deployment->bundle.files.items[deployment->sent_files++];
	FILE *in = fopen(file->source, "re");

	if (!in)
		return error_errno(err, "cannot read %s", file->source);

	char *bytes = alloc_resize(NULL, file->bytes + 1, 1);
	bool is_whole = fread(bytes, 1, file->bytes + 1, in) == file->bytes;

	if (is_whole)
		ssh_send(deployment->ssh, bytes, file->bytes);
	free(bytes);
	fclose(in);
	return is_whole ? GO_ON : error_set(err, EIO, "%s changed as it was sent", file->source);
}

static int send_password(struct deployment *deployment, struct error *err)
{
	const char *host = deployment->request->host;

	/* Not by_sudo: that is the host's word, and comes on a stream that the prompt can overtake.
	 */
	if (!deployment->request->sudo)
		return error_set(err, EPROTO, "%s asks for a password, though there is no --sudo",
				 host);

	char *password = deployment->user->password(host);

	if (!password) {
		error_set(err, EPERM, "sudo on %s wants a password", host);
		error_remedy(err, "type it on a terminal, log in as root, or give the account "
				  "NOPASSWD in sudoers");
		return -EPERM;
	}
	ssh_send(deployment->ssh, password, strlen(password));
	ssh_send(deployment->ssh, "\n", 1);
	explicit_bzero(password, strlen(password));
	return GO_ON;
}

static int greet_agent(struct deployment *deployment, char *rest, struct error *err)
{
	const char *version = strsep(&rest, " ");

	snprintf(deployment->cpu_id, DEPLOY_CPU_ID_BYTES, "%s", rest ?: "");
	if (strcmp(version, WHYSTALL_VERSION) == 0)
		return 0;
	error_set(err, EPROTO, "the collector is version %s", version);
	error_remedy(err, "give --collector one of version " WHYSTALL_VERSION);
	return -EPROTO;
}

static int answer(struct deployment *deployment, char *line, struct error *err)
{
	const char *host = deployment->request->host, *word = strsep(&line, " ");
	char *rest = line ?: (char[]){ "" };

	for (size_t i = 0; i < LENGTH(failures); i++) {
		if (strcmp(word, failures[i].word) != 0)
			continue;
		error_set(err, ENOTSUP, "%s %s%s", host, failures[i].problem, rest);
		error_remedy(err, "%s", failures[i].remedy);
		return -ENOTSUP;
	}
	if (strcmp(word, "next") == 0)
		return send_file(deployment, err);
	if (strcmp(word, "password") == 0)
		return send_password(deployment, err);
	if (strcmp(word, "ready") == 0)
		return greet_agent(deployment, rest, err);
	if (strcmp(word, "receiving") == 0)
		deployment->user->copying(host, rest, deployment->bundle.bytes);
	if (strcmp(word, "starting") == 0) {
		deployment->is_starting = true;
		deployment->by_sudo = *rest;
	}
	return GO_ON;
}

static int explain_end(struct deployment *deployment, struct error *err)
{
	int rc = ssh_explain_end(deployment->ssh, err);

	if (rc != -ENOEXEC || !deployment->is_starting)
		return rc;
	if (deployment->by_sudo)
		error_remedy(err, "sudo there must let the account run any command");
	else if (!*deployment->bundle.loader)
		error_remedy(err, "a binary alone needs its libraries there, so give --collector "
				  "the unpacked tarball");
	else
		error_remedy(err, "see what it said above");
	return rc;
}

static int converse(struct deployment *deployment, struct error *err)
{
	int rc = GO_ON;

	send_script(deployment);
	while (rc == GO_ON) {
		char *line = ssh_hear(deployment->ssh);

		rc = line ? answer(deployment, line, err) : explain_end(deployment, err);
	}
	return rc;
}

int deploy(struct ssh *ssh, const struct deploy_request *request, const struct deploy_user *user,
	   char cpu_id[DEPLOY_CPU_ID_BYTES], struct error *err)
{
	struct deployment deployment = { ssh, request, user, .cpu_id = cpu_id };
	int rc = bundle_gather(&deployment.bundle, request->collector, err);

	/* It is -EACCES only for a login. */
	rc = rc == -EACCES ? -EPERM : rc;
	rc = rc ?: ssh_open(ssh, request->host, err);
	/* While ssh logs in. */
	rc = rc ?: bundle_sum(&deployment.bundle, err) ?: converse(&deployment, err);
	bundle_free(&deployment.bundle);
	return rc;
}
