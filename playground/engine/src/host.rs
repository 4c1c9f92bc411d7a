//! The interface to the worker in `src/engine/worker.ts`. It reserves and fills a buffer for each file,
//! and last one for the request, and then calls [`run`].
#![expect(unsafe_code, reason = "this is a foreign interface")]

use std::cell::RefCell;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use sgd_support::wording::reworded;

use crate::{Answer, Job};

thread_local! {
    static BUFFERS: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

#[derive(Deserialize)]
struct Request {
    job: Job,
    names: Vec<String>,
}

#[cfg(target_family = "wasm")]
#[link(wasm_import_module = "page")]
// SAFETY: the worker only copies the bytes that it is pointed to, and does not call back.
unsafe extern "C" {
    safe fn post(json: *const u8, json_length: usize, bytes: *const u8, bytes_length: usize);
}

/// Elsewhere the crate is only checked, and has no page to post to.
#[cfg(not(target_family = "wasm"))]
fn post(_: *const u8, _: usize, _: *const u8, _: usize) {}

// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
extern "C" fn reserve(length: usize) -> *mut u8 {
    BUFFERS.with_borrow_mut(|buffers| {
        let mut buffer = vec![0; length];
        let address = buffer.as_mut_ptr();
        buffers.push(buffer);
        address
    })
}

// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
extern "C" fn run() {
    std::panic::set_hook(Box::new(|panic| {
        let value = format!("The engine met a fault of its own, and was restarted: {panic}").into();
        reply("crash", &Answer { value, bytes: Vec::new() });
    }));
    match answer(BUFFERS.take()) {
        Ok(answer) => reply("answer", &answer),
        Err(error) => {
            let value = in_flags(&error.to_string()).into();
            reply("error", &Answer { value, bytes: Vec::new() });
        }
    }
}

fn answer(mut buffers: Vec<Vec<u8>>) -> Result<Answer> {
    let request: serde_json::Value = serde_json::from_slice(&buffers.pop().unwrap_or_default())?;
    // An error from a value does not name a line and a column, which would mean nothing to a user.
    let Request { job, names } = serde_json::from_value(request)?;
    let files = names.iter().map(String::as_str).zip(buffers.iter().map(Vec::as_slice));
    job.run(&Vec::from_iter(files))
}

pub(crate) fn report_progress(so_far: &Answer) {
    reply("progress", so_far);
}

fn reply(kind: &str, Answer { value, bytes }: &Answer) {
    let json = format!(r#"{{"kind":{},"value":{value}}}"#, json!(kind));
    post(json.as_ptr(), json.len(), bytes.as_ptr(), bytes.len());
}

/// A message with the settings that it names as the flags of the command that the page shows.
pub(crate) fn in_flags(message: &str) -> String {
    reworded(message, |name, value| {
        let flag = format!("--{}", name.replace('_', "-"));
        Some(match value {
            None | Some("true") => flag,
            Some("false") => flag.replacen("--", "--no-", 1),
            Some(value) => format!("{flag} {value}"),
        })
    })
}
