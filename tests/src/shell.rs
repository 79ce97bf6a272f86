//! Running the programs in a scratch folder, as a user at a shell does.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

/// A temporary working folder.
pub struct Shell(tempfile::TempDir);

/// How a program ended.
pub struct Ended {
    /// Its exit status.
    pub status: Option<i32>,
    /// Its standard output.
    pub out: String,
    /// Its standard error.
    pub err: String,
}

impl Default for Shell {
    fn default() -> Self {
        Self(tempfile::tempdir().expect("a temporary folder can be made"))
    }
}

impl Shell {
    /// Where a relative name is.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and makes its folders.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let file = self.path(name);
        fs::create_dir_all(file.parent().expect("it is in the folder"))
            .expect("the folder is writable");
        fs::write(file, bytes).expect("the folder is writable");
    }

    /// A file's bytes.
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// A file's text.
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).expect("it is UTF-8")
    }

    /// A command line, whose words are split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = crate::binary(words.next().expect("the line names a program"));
        command.args(words).current_dir(self.0.path());
        command
    }

    /// Runs a command line.
    pub fn run(&self, line: &str) -> Ended {
        let output = self.command(line).output().expect("the program starts");
        let [out, err] = [output.stdout, output.stderr].map(String::from_utf8_lossy_owned);
        Ended {
            status: output.status.code(),
            out,
            err,
        }
    }

    /// Runs a command line that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> Ended {
        let ended = self.run(line);
        assert_eq!(ended.status, Some(0), "{line}\n{}", ended.err);
        ended
    }

    /// What a command line that must succeed prints, as JSON.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(line).out).expect("it prints JSON")
    }

    /// Runs a command line that must fail, with `cause` in its message and no panic.
    #[track_caller]
    pub fn fails(&self, line: &str, cause: &str) -> Ended {
        let ended = self.run(line);
        assert!(
            matches!(ended.status, Some(1 | 2)) && ended.err.contains(cause),
            "{line}: {:?}\n{}",
            ended.status,
            ended.err
        );
        ended
    }
}
