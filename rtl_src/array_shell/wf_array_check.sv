// Reads a range of memory, four bytes a cycle, and says whether its CRC-32 (zlib's) is `crc`.
// After an error response or `cancel`, it asks for nothing more, and takes what is on its way.
module wf_array_check #(
    parameter int WORD_BITS = 32
) (
    input  logic        clk,
    input  logic        rst_n,
    input  logic        start,
    input  logic        cancel,
    input  logic [31:0] address,
    input  logic [31:0] words,     // at least one
    input  logic [31:0] crc,
    output logic        busy,
    output logic        sound,     // once `busy` has fallen, as is `error`
    output logic        error,
    output logic [23:0] progress,  // words read

    output logic [         31:0] araddr,
    output logic [          7:0] arlen,
    output logic                 arvalid,
    input  logic                 arready,
    input  logic [WORD_BITS-1:0] rdata,
    input  logic [          1:0] rresp,
    input  logic                 rlast,
    input  logic                 rvalid,
    output logic                 rready
);
  localparam int BYTE_BITS = $clog2(WORD_BITS / 8), ADDRESS_BITS = 32 - BYTE_BITS;
  localparam int PARTS = WORD_BITS / 32;
  localparam logic [31:0] POLYNOMIAL = 32'hedb88320;

  function automatic logic [31:0] after_part(input logic [31:0] earlier, input logic [31:0] data);
    after_part = earlier ^ data;
    for (int i = 0; i < 32; i++) after_part = after_part >> 1 ^ (after_part[0] ? POLYNOMIAL : '0);
  endfunction

  logic asking, unused_last, last_part, has_part;
  logic [ADDRESS_BITS-1:0] next;
  logic [4:0] length;
  logic [3:0] open_bursts;
  logic [(PARTS > 1 ? $clog2(PARTS) : 1)-1:0] index;
  logic [31:0] part, remainder;

  wire ask = asking && !arvalid && !open_bursts[3];
  wire arrives = rvalid && rready;
  assign rready = busy && last_part;

  wf_array_bursts #(.ADDRESS_BITS(ADDRESS_BITS), .COUNT_BITS(ADDRESS_BITS)) bursts (
      .clk, .rst_n(rst_n && !cancel && !(busy && error)), .start, .first(address[31:BYTE_BITS]),
      .words(words[ADDRESS_BITS-1:0]), .step(ask), .active(asking), .address(next), .length,
      .last(unused_last)
  );
  wf_counter #(.COUNT(PARTS)) parts (.clk, .rst_n, .step(rvalid), .index, .last(last_part));

  always_ff @(posedge clk) begin
    if (ask) {araddr, arlen} <= {next, BYTE_BITS'(0), 8'(length) - 8'd1};
    arvalid <= ask || arvalid && !arready;
    open_bursts <= open_bursts + 4'(ask) - 4'(arrives && rlast);
    {has_part, part} <= {rvalid, 32'(rdata >> 32 * index)};
    if (has_part) remainder <= after_part(remainder, part);
    if (arrives) progress <= progress + 1'b1;
    if (arrives && rresp[1]) error <= 1'b1;
    if (busy) sound <= !error && ~remainder == crc;
    if (!asking && open_bursts == '0 && !has_part) busy <= 1'b0;
    if (start) {busy, error, progress, remainder} <= {2'b10, 24'd0, ~32'd0};
    if (!rst_n) {busy, arvalid, open_bursts} <= '0;
  end

  wire unused = &{address, words, rresp[0]};
`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && rvalid && !rready)) begin
      data_is_held: assert (rvalid && $stable(rdata))
        else $error("rvalid and rdata must be held until rready.");
    end
    if (rvalid) begin
      data_was_asked_for: assert (open_bursts != '0)
        else $error("Read data came that was not asked for.");
    end
  end
`endif
endmodule
