#include "remote/bundle.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/maps.h"
#include "symbols/object.h"

#define DIGEST_DIGITS 64

static void add_library(struct bundle *bundle, const char *path, bool is_loader)
{
	const char *name = arena_printf(&bundle->strings, "lib/%s", basename(path));

	*array_push(&bundle->files) =
		(struct bundled){ arena_string(&bundle->strings, path), name, 0 };
	if (is_loader)
		bundle->loader = name;
}

static void add_program(struct bundle *bundle, const char *path)
{
	*array_push(&bundle->files) =
		(struct bundled){ arena_string(&bundle->strings, path), BUNDLE_PROGRAM, 0 };
}

/* The program has no name here, and the vDSO no path. */
static int add_if_library(struct dl_phdr_info *object, size_t size, void *bundle)
{
	(void)size;
	if (strchr(object->dlpi_name, '/'))
		add_library(bundle, object->dlpi_name, object->dlpi_addr == _r_debug.r_ldbase);
	return 0;
}

static int gather_self(struct bundle *bundle, struct error *err)
{
	char *path = maps_own_program();

	if (!path)
		return error_set(err, ENOENT, "cannot find whystall's own file, to send it");
	add_program(bundle, path);
	free(path);
	dl_iterate_phdr(add_if_library, bundle);
	return 0;
}

static int is_library(const struct dirent *entry)
{
	return strstr(entry->d_name, ".so") != NULL;
}

static void gather_tree(struct bundle *bundle, const char *root)
{
	const char *folder = arena_printf(&bundle->strings, "%s/lib", root);
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_library, alphasort);

	add_program(bundle, arena_printf(&bundle->strings, "%s/" BUNDLE_PROGRAM, root));
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		add_library(bundle, arena_printf(&bundle->strings, "%s/%s", folder, name),
			    strncmp(name, "ld-", 3) == 0);
		free(entries[i]);
	}
	free(entries);
}

static int measure_files(struct bundle *bundle, struct error *err)
{
	struct stat status;

	array_each(file, &bundle->files) {
		if (stat(file->source, &status) < 0)
			return error_errno(err, "cannot read %s", file->source);
		if (!S_ISREG(status.st_mode))
			return error_set(err, EINVAL, "%s is not a regular file", file->source);
		file->bytes = status.st_size;
		bundle->bytes += file->bytes;
	}
	return 0;
}

static int read_machine(struct bundle *bundle, struct error *err)
{
	const char *path = bundle->files.items[0].source;
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(err, "cannot read %s", path);

	struct object *program = object_from_file(fd);
	unsigned machine = program ? program->header.e_machine : EM_NONE;

	object_free(program);
	bundle->machine = machine == EM_X86_64 ? "x86_64" : "aarch64";
	return machine == EM_X86_64 || machine == EM_AARCH64
		       ? 0
		       : error_set(err, ENOEXEC, "%s is no program for x86-64 or arm64", path);
}

/* By the tool that checks them on the host. */
int bundle_sum(struct bundle *bundle, struct error *err)
{
	const char *command = "exec sha256sum --";
	char digest[DIGEST_DIGITS + 1];
	size_t count = 0;

	array_each(file, &bundle->files) {
		char *quoted = text_shell_words((char *const[]){ (char *)file->source, NULL });

		command = arena_printf(&bundle->strings, "%s %s", command, quoted);
		free(quoted);
	}

	FILE *sums = popen(command, "re"); /* NOLINT(cert-env33-c): the words are quoted */
	if (!sums)
		return error_errno(err, "cannot run sha256sum");
	/* A backslash starts the line of a name that has one. */
	while (count < bundle->files.count && fscanf(sums, " %*[\\]") != EOF &&
	       fscanf(sums, "%64s%*[^\n]", digest) == 1)
		bundle->checksums = arena_printf(&bundle->strings, "%s%s  %s\n", bundle->checksums,
						 digest, bundle->files.items[count++].name);
	pclose(sums);
	return count == bundle->files.count
		       ? 0
		       : error_set(err, EIO, "sha256sum could not read the files to send");
}

int bundle_gather(struct bundle *bundle, const char *collector, struct error *err)
{
	struct stat status;
	int rc = 0;

	*bundle = (struct bundle){ .loader = "", .checksums = "" };
	if (!collector)
		rc = gather_self(bundle, err);
	else if (stat(collector, &status) == 0 && S_ISDIR(status.st_mode))
		gather_tree(bundle, collector);
	else
		add_program(bundle, collector);
	rc = rc ?: measure_files(bundle, err) ?: read_machine(bundle, err);
	if (rc < 0 && collector)
		error_remedy(err,
			     "give --collector the folder of an unpacked tarball, or a binary");
	return rc;
}

void bundle_free(struct bundle *bundle)
{
	array_free(&bundle->files);
	arena_free(&bundle->strings);
}
