// A stand-in for the calls of jatos.js that mien makes, written from JATOS's documentation and source. Like the real
// library it has no ids until onLoad, gives promises that have no `finally`, and keeps a copy of the batch session
// that is only as new as the last message from the server. It polls for those, where the real one has a WebSocket.
window.jatos = (() => {
  let [batch, version, changing, ending, ready] = [{}, null, false, false, false];
  let queue = Promise.resolve();
  const bare = (promise) => ({ then: (resolved, rejected) => bare(promise.then(resolved, rejected)) });
  const refused = (why) => bare(Promise.reject(why));

  async function request(address, body) {
    const response = await fetch(address, body === undefined ? {} : { method: "POST", body });
    if (response.status !== 200) throw `${address} failed: ${response.status}`;
    return response.json();
  }

  function queued(address, body) {
    if (!ready) return refused("jatos.js not yet initialized");
    const sent = queue.then(() => request(address, body));
    queue = sent.catch(() => {});
    return bare(sent.then(() => undefined));
  }

  async function listen(change) {
    try {
      const heard = await request("../batch", change);
      if (version === null || heard.version >= version) ({ batch, version } = heard);
      return heard.taken;
    } catch {
      [batch, version] = [{}, null]; // as when the channel closes
      return false;
    }
  }

  const loaded = request("initData").then(async (data) => {
    Object.assign(window.jatos, data);
    await listen();
    setInterval(() => ending || listen(), 500);
    ready = true;
  });

  return {
    onLoad: (callback) => void loaded.then(callback),
    appendResultData: (data) => queued("resultData", typeof data === "string" ? data : JSON.stringify(data)),
    endStudyAjax(successful) {
      if (ending) return refused("Can end/abort study only once");
      ending = true;
      return queued(`../end?successful=${successful}`);
    },
    batchSession: {
      getAll: () => structuredClone(batch),
      set(name, value) {
        if (version === null) return refused("No open batch channel");
        if (changing) return refused("Can send only one batch session patch at a time");
        changing = true;
        const answered = listen(JSON.stringify({ name, value, version })).finally(() => (changing = false));
        return bare(answered.then((taken) => (taken ? undefined : Promise.reject("Batch session update failed"))));
      },
    },
  };
})();
