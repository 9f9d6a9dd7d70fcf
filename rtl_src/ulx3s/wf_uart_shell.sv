// The link between a serial port and the core; docs/boards/ulx3s.md describes the protocol.
// The board only ever answers. A request that it has seen before changes nothing and gets the same
// scores again, so the host mends any loss, in either direction, by asking once more.
module wf_uart_shell #(
    parameter int BAUD_STEP = 3932,  // 65536 * baud rate / clock rate
    parameter int IN_BYTES = 1,  // a beat
    parameter int OUT_BYTES = 1,
    parameter int WEIGHT_BYTES = 0,  // that the core takes; 0 if its weights are built in
    parameter logic [159:0] WEIGHTS_HEAD = '0
) (
    input  logic       clk,
    input  logic       locked,
    input  logic       reset_button,
    input  logic       uart_rx,
    output logic       uart_tx,
    output logic [7:0] led,

    output logic                   core_rst_n,
    output logic [ 8*IN_BYTES-1:0] to_core_tdata,
    output logic                   to_core_tvalid,
    input  logic                   to_core_tready,
    input  logic [8*OUT_BYTES-1:0] from_core_tdata,
    input  logic                   from_core_tvalid,
    output logic                   from_core_tready,
    output logic [            7:0] weights_tdata,
    output logic                   weights_tvalid,
    input  logic                   weights_tready
);
  localparam logic [7:0] OPEN = 8'd1, EXCHANGE = 8'd2, LOAD = 8'd3;
  localparam bit LOADABLE = WEIGHT_BYTES != 0;

  // Registers are zero after configuration, so the design starts in reset.
  logic [7:0] wake;
  wire rst_n = wake[7];
  always_ff @(posedge clk) begin
    wake <= {wake[6:0], locked && !reset_button};
    if (!wake[1]) wake[7:3] <= '0;
  end

  logic [7:0] rx_data, tx_data, number, command, request_data, score_data, image_byte, score_byte;
  logic rx_valid, tx_valid, tx_ready, request_valid, ended, sound, damaged, overflow, room;
  logic replying, more_scores, taken;
  logic image_valid, image_ready, score_valid, score_ready;
  logic [1:0] unused_last;

  logic is_open, opening;  // the second: the last request was OPEN or LOAD
  logic loading;  // the last of those was LOAD, so the payloads are weights
  logic loaded, weights_ready, gather_ready;
  logic [127:0] weights_identity;
  logic settle, opens, advances, repeats, saw_damage;
  logic [7:0] last_number;
  logic [5:0] identity_byte;
  logic [31:0] identity;
  logic [25:0] heartbeat;

  // A request that ends in the middle of a reply is dropped like a damaged one.
  wire heard = ended && sound && !replying;
  wire exchanges = heard && command == EXCHANGE && is_open;

  always_ff @(posedge clk) begin
    settle <= ended;
    opens <= heard && (command == OPEN || LOADABLE && command == LOAD);
    advances <= exchanges && number == last_number + 1'b1 && !overflow;
    repeats <= exchanges && number == last_number && !opening;
    if (opens || advances) begin
      last_number <= number;
      opening <= opens;
      is_open <= 1'b1;
    end
    if (taken) identity_byte <= identity_byte + 1'b1;
    if (ended && damaged) saw_damage <= 1'b1;
    if (opens) begin
      identity_byte <= '0;
      loading <= LOADABLE && command == LOAD;
      saw_damage <= 1'b0;
    end
    // The core and the queues are held in reset while the identity is sent.
    core_rst_n <= rst_n && !(opening && replying);
    heartbeat <= heartbeat + 1'b1;
    led <= {last_number[3:0], saw_damage, replying, is_open, heartbeat[25]};
    if (!rst_n) begin
      is_open <= 1'b0;
      opening <= 1'b0;
      loading <= 1'b0;
      saw_damage <= 1'b0;
      last_number <= '0;
      heartbeat <= '0;
    end
  end

  wf_uart_rx #(
      .BAUD_STEP(BAUD_STEP)
  ) receiver (
      .clk,
      .rst_n,
      .line (uart_rx),
      .data (rx_data),
      .valid(rx_valid)
  );

  wf_frame_rx request (
      .clk,
      .rst_n,
      .in_data(rx_data),
      .in_valid(rx_valid),
      .number,
      .command,
      .data(request_data),
      .valid(request_valid),
      .ended,
      .sound,
      .damaged
  );

  wf_request_queue images (
      .clk,
      .rst_n(core_rst_n),
      .in_data(request_data),
      .in_valid(request_valid),
      .settle,
      .keep(advances),
      .overflow,
      .room,
      .out_data(image_byte),
      .out_valid(image_valid),
      .out_ready(image_ready)
  );

  // Without whole weights, no image reaches the core.
  wire imaging = !LOADABLE || loaded && !loading;
  assign image_ready = imaging ? gather_ready : loading && weights_ready;

  if (LOADABLE) begin : g_loadable
    logic unused_heading;
    wf_weights_check #(.BYTES(WEIGHT_BYTES), .HEAD(WEIGHTS_HEAD)) check (
        .clk, .rst_n, .restart(!core_rst_n),
        .in_data(image_byte), .in_valid(image_valid && loading), .in_ready(weights_ready),
        .out_data(weights_tdata), .out_valid(weights_tvalid), .out_ready(weights_tready),
        .heading(unused_heading), .loaded, .identity(weights_identity)
    );
  end else begin : g_fixed
    wire unused = &{weights_tready, WEIGHTS_HEAD};
    assign {weights_tdata, weights_tvalid, weights_ready, loaded, weights_identity} = '0;
  end

  wf_repack #(
      .IN_BYTES(1),
      .OUT_BYTES(IN_BYTES),
      .FRAME_BYTES(IN_BYTES)
  ) gather (
      .clk,
      .rst_n(core_rst_n),
      .in_data(image_byte),
      .in_valid(image_valid && imaging),
      .in_ready(gather_ready),
      .out_data(to_core_tdata),
      .out_valid(to_core_tvalid),
      .out_ready(to_core_tready),
      .out_last(unused_last[0])
  );

  wf_repack #(
      .IN_BYTES(OUT_BYTES),
      .OUT_BYTES(1),
      .FRAME_BYTES(OUT_BYTES)
  ) scatter (
      .clk,
      .rst_n(core_rst_n),
      .in_data(from_core_tdata),
      .in_valid(from_core_tvalid),
      .in_ready(from_core_tready),
      .out_data(score_byte),
      .out_valid(score_valid),
      .out_ready(score_ready),
      .out_last(unused_last[1])
  );

  wf_reply_queue scores (
      .clk,
      .rst_n(core_rst_n),
      .in_data(score_byte),
      .in_valid(score_valid),
      .in_ready(score_ready),
      .advance(advances),
      .rewind(repeats),
      .out_data(score_data),
      .more(more_scores),
      .taken
  );

  wf_rom #(
      .WIDTH(32),
      .DEPTH(4),
      .FILE ("identity.mem")
  ) identity_rom (
      .clk,
      .en(1'b1),
      .address(identity_byte[3:2]),
      .data(identity)
  );

  // A reply to OPEN has the logic's identity, and then that of any loaded weights. On a full chip the
  // two block RAMs may lie far from here, so each has a register before the choice between them.
  logic [31:0] identity_1;
  logic [7:0] score_data_1, naming, payload;
  wire [7:0] weights_byte = loaded ? weights_identity[8*identity_byte[3:0]+:8] : '0;

  always_ff @(posedge clk) begin
    {identity_1, score_data_1} <= {identity, score_data};
    naming <= LOADABLE && identity_byte[4] ? weights_byte : identity_1[8*identity_byte[1:0]+:8];
    payload <= opening ? naming : score_data_1;
  end

  wf_frame_tx reply (
      .clk,
      .rst_n,
      .start(opens || advances || repeats),
      .busy(replying),
      .number(last_number),
      .flags({room, loaded, 6'd0} | (!opening ? EXCHANGE : loading ? LOAD : OPEN)),
      .data(payload),
      .more(opening ? !identity_byte[LOADABLE ? 5 : 4] : more_scores),
      .taken,
      .out_data(tx_data),
      .out_valid(tx_valid),
      .out_ready(tx_ready)
  );

  wf_uart_tx #(
      .BAUD_STEP(BAUD_STEP)
  ) transmitter (
      .clk,
      .rst_n,
      .data (tx_data),
      .valid(tx_valid),
      .ready(tx_ready),
      .line (uart_tx)
  );

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (IN_BYTES >= 1 && OUT_BYTES >= 1)
      else $fatal(1, "IN_BYTES and OUT_BYTES must be at least 1.");
  end

  always @(posedge clk) if (core_rst_n) begin
    if ($past(core_rst_n && from_core_tvalid && !from_core_tready)) begin
      core_output_is_held: assert (from_core_tvalid)
        else $error("from_core_tvalid must stay high until from_core_tready.");
    end
    request_has_one_meaning: assert ($onehot0({opens, advances, repeats}))
      else $error("A request may open, advance or repeat, but only one of these.");
  end
`endif
endmodule
