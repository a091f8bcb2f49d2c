#include "base/place.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/privilege.h"

#define MOST_LINKS 40 /* as in the kernel */
#define HOLD (O_PATH | O_CLOEXEC)

/* Everything is held by a descriptor, so that what was checked is what is used. */
struct walk {
	int folder;
	const char *name; /* in the folder */
	int entry;	  /* what has that name, or -1 */
	struct stat status;
	char *rest; /* of the path, or NULL at its last name */
	unsigned links;
	uid_t stranger; /* whose link was followed, or 0 */
	struct arena strings;
};

static int hold(struct walk *walk, int flags)
{
	if (walk->entry >= 0)
		close(walk->entry);
	walk->entry = openat(walk->folder, walk->name, HOLD | flags);
	return walk->entry < 0 || fstat(walk->entry, &walk->status) < 0 ? -errno : 0;
}

static void enter(struct walk *walk, int folder)
{
	if (walk->folder >= 0)
		close(walk->folder);
	walk->folder = folder;
}

static void prepend(struct walk *walk, const char *path)
{
	walk->rest = walk->rest ? arena_printf(&walk->strings, "%s/%s", path, walk->rest)
				: arena_string(&walk->strings, path);
	if (*path == '/')
		enter(walk, open("/", HOLD));
}

/* /dev/stdout and /proc/self are the machine's root's, who is nobody in a rootless container. */
static bool is_in(const struct walk *walk, const char *system_folder)
{
	struct stat here, there;

	return fstatat(walk->folder, "", &here, AT_EMPTY_PATH) == 0 &&
	       stat(system_folder, &there) == 0 && here.st_dev == there.st_dev &&
	       here.st_ino == there.st_ino && !(here.st_mode & S_IWOTH);
}

/* Returns 1 if it has put what the link says before the rest of the path. */
static int follow(struct walk *walk)
{
	uid_t owner = walk->status.st_uid;
	char target[PATH_MAX] = "";
	struct statfs volume;

	if (++walk->links > MOST_LINKS)
		return -ELOOP;
	if (privilege_is_stranger(owner) && !is_in(walk, "/dev") && !is_in(walk, "/proc")) {
		if (walk->stranger && walk->stranger != owner)
			return -EXDEV;
		walk->stranger = owner;
	}
	/* Those behind /dev/stdout and the like lead to open files, which may have no path. */
	if (fstatfs(walk->entry, &volume) == 0 && volume.f_type == PROC_SUPER_MAGIC)
		return hold(walk, 0);
	if (readlinkat(walk->entry, "", target, sizeof(target) - 1) < 0)
		return -errno;
	prepend(walk, target);
	return 1;
}

static int step(struct walk *walk, bool follows_last)
{
	const char *name = strsep(&walk->rest, "/");

	walk->name = *name ? name : ".";

	/* O_DIRECTORY has an automounted folder mounted. */
	int rc = walk->rest ? hold(walk, O_NOFOLLOW | O_DIRECTORY) : -ENOTDIR;
	if (rc == -ENOTDIR)
		rc = hold(walk, O_NOFOLLOW);
	if (rc == 0 && S_ISLNK(walk->status.st_mode) && (walk->rest || follows_last))
		rc = follow(walk);
	if (rc == 0 && walk->rest) {
		enter(walk, walk->entry);
		walk->entry = -1;
	}
	return rc > 0 || (rc == -ENOENT && !walk->rest) ? 0 : rc;
}

/* -EXDEV stands for a link that is not to be followed. End the walk even after an error. */
static int walk_to(struct walk *walk, const char *path, bool follows_last)
{
	struct stat folder;
	int rc = *path ? 0 : -ENOENT;

	*walk = (struct walk){ .folder = AT_FDCWD, .entry = -1 };
	prepend(walk, path);
	while (rc == 0 && walk->rest)
		rc = step(walk, follows_last);
	if (rc < 0 || !walk->stranger)
		return rc;

	bool is_theirs =
		fstatat(walk->folder, "", &folder, AT_EMPTY_PATH) == 0 &&
		folder.st_uid == walk->stranger &&
		(walk->entry < 0 || !follows_last || walk->status.st_uid == walk->stranger);
	return is_theirs ? 0 : -EXDEV;
}

static int end_walk(struct walk *walk, int rc, const char *verb, const char *path,
		    struct error *err)
{
	if (rc == -EXDEV && walk->stranger) {
		rc = error_set(err, EPERM, "will not %s %s: user %u may have planted it as a link",
			       verb, path, walk->stranger);
		error_remedy(err, "name the place that it leads to, or another");
	} else if (rc < 0) {
		error_set(err, -rc, "cannot %s %s: %s", verb, path, strerror(-rc));
	}
	if (walk->entry >= 0)
		close(walk->entry);
	enter(walk, -1);
	arena_free(&walk->strings);
	return rc;
}

static int or_errno(int result)
{
	return result < 0 ? -errno : result;
}

static int create(const struct walk *walk, int access, mode_t mode)
{
	return or_errno(
		openat(walk->folder, walk->name, access | O_CREAT | O_EXCL | O_CLOEXEC, mode));
}

int place_create(const char *path, struct error *err)
{
	struct walk walk;
	int rc = walk_to(&walk, path, false) ?: create(&walk, O_RDWR, S_IRUSR | S_IWUSR);

	return end_walk(&walk, rc, "create", path, err);
}

/* A hard link does not say who made it. A file left in /tmp or the like is its maker's to read. */
static bool looks_planted(const struct walk *walk)
{
	struct stat folder;

	if (fstatat(walk->folder, "", &folder, AT_EMPTY_PATH) < 0)
		return true;
	if (folder.st_mode & S_ISVTX && privilege_is_stranger(walk->status.st_uid) &&
	    walk->status.st_uid != folder.st_uid)
		return true;
	return S_ISREG(walk->status.st_mode) && walk->status.st_nlink > 1 &&
	       (privilege_is_stranger(folder.st_uid) || folder.st_mode & S_IWOTH);
}

static int reopen(const struct walk *walk)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", walk->entry);
	return or_errno(open(path, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC));
}

int place_overwrite(const char *path, struct error *err)
{
	struct walk walk;
	int rc = walk_to(&walk, path, true);

	if (rc == 0 && walk.entry >= 0 && looks_planted(&walk)) {
		end_walk(&walk, 0, "create", path, err);
		error_set(err, EPERM, "will not write to %s: another user may have planted it",
			  path);
		error_remedy(err, "remove it, or give another name");
		return -EPERM;
	}
	if (rc == 0)
		rc = walk.entry < 0 ? create(&walk, O_WRONLY, DEFFILEMODE) : reopen(&walk);
	return end_walk(&walk, rc, "create", path, err);
}

int place_rename(const char *from, const char *to, struct error *err)
{
	struct walk old, new;
	int rc = walk_to(&old, from, false);

	if (rc == 0) {
		rc = walk_to(&new, to, false)
			     ?: or_errno(renameat(old.folder, old.name, new.folder, new.name));
		rc = end_walk(&new, rc, "rename a file to", to, err);
		end_walk(&old, 0, "rename", from, err);
		return rc;
	}
	return end_walk(&old, rc, "rename", from, err);
}

int place_remove(const char *path, struct error *err)
{
	struct walk walk;
	int rc = walk_to(&walk, path, false) ?: or_errno(unlinkat(walk.folder, walk.name, 0));

	return end_walk(&walk, rc, "remove", path, err);
}
